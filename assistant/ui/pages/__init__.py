"""A module for each page, with `draw(workspace)`."""
