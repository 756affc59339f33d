"""Many runs of a setup: learning curves, bias and variance, and parameter sweeps."""
