"""Sources, and checking an answer against them."""
