"""From the records of one step to an Explanation of it."""
