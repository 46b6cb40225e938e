"""Pure functions on text, each written once."""
