"""Cells, colours, maps and plots. Nothing here knows what a learner is."""
