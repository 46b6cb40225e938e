"""The door in: notes, facts and earlier chat as one reader may see them."""
