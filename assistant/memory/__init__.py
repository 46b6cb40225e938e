"""What Footnote keeps: conversations, and what is drawn from them."""
