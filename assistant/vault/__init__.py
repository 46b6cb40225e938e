"""The notes folder: finding, reading and understanding its files."""
