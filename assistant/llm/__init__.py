"""Chat models: provider presets, the streaming client, leaked markup, tokens and cost."""
