"""What methods are written with: value functions, traces, episodes, agents and the loop."""
