"""Guided lessons, which are data files, and worksheets."""
