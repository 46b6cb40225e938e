"""Changing the notes folder. A change is bytes in and bytes out, until `writer.py` writes it."""
