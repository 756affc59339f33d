"""A lab: learners on one setup, at one step. Everything follows from the recipe, bit for bit."""
