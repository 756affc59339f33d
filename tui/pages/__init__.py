"""Each screen, as a function from a desk to cells. Pages draw reports and do no learning."""
