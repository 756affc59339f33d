"""Checking a user's method against a built-in one, and naming its mistake. Start with `judge` in trial.py."""
