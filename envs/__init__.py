"""Worlds: finite Markov decision processes, described as data and built into flat arrays."""
