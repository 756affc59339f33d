"""Worlds: finite Markov decision processes, described as data and built into flat arrays.

The modules here define a world and its description. They import none of the subpackages, which build on them.
"""
