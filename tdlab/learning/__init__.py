"""The loop that feeds a method, the steps that rules are made of, policies, and the exact answers."""
