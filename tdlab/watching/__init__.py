"""Watching a student's own program as it runs, and explaining what is wrong with it."""
