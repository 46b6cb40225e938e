"""What Footnote remembers: conversations, and the facts and recall that are drawn from them."""
