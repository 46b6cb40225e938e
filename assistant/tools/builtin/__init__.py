"""The tools that come with Footnote, in a file for each family."""
