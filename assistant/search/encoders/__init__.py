"""Text to vectors: a model on this machine, or one at an OpenAI-compatible address."""
