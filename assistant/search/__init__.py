"""Finding notes: the keyword index, embeddings, and ranking."""
