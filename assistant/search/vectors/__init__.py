"""Search by meaning: embedding models, and the vectors that they make."""
