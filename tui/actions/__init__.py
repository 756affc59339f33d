"""What keys do to a desk. `keys.py` says which key does which."""
