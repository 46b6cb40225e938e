"""The door out. Every client of a model or a service passes it."""
