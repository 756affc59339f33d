"""The names that `import tdlab` offers. They add a notebook's display to the classes that do the work."""
