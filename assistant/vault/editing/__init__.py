"""Changes to a note as pure functions from bytes to bytes. Nothing here touches a file."""
