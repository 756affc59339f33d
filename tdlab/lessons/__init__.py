"""This package reads and plays guided lessons, which are TOML files, and makes exercises for worksheets."""
