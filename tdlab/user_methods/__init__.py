"""Methods that users write as one function, `update`. docs/own-methods.md describes them."""
