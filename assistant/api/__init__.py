"""The HTTP API: a thin layer over the workspace, for the owner's own programs."""
