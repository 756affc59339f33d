"""The methods, the policies they evaluate, the exact answers, and the loop that feeds them."""
