"""The rules that update one estimate after each step: TD(0), the two SARSAs, Q-learning and double Q."""
