"""Each screen, as a function from a session to cells. Pages draw reports and do no learning."""
