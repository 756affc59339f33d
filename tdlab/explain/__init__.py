"""Explaining a step: from what the log recorded, and what a family of methods can add, to an Explanation."""
