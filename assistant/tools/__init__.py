"""What the agent can do. Each tool is one typed function; `toolbox.py` runs every call the same way."""
