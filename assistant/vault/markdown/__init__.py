"""One scan of a note, which gives its structure with the place of each part."""
