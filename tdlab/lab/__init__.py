"""A lab is a set of learners at one step. Its setup determines every number in it, bit for bit."""
