"""From what a provider streams to a reply, whatever markup the model leaked into it."""
