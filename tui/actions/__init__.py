"""What keys do to a session. `keys.py` says which key does which."""
