"""Trying a method of one's own against a built-in one, and naming its mistake."""
