"""Errors meant for the user: the message names the cause and the fix, and is shown with no traceback."""


class FootnoteError(Exception):
    """Something failed. The command line exits with 1."""


class SettingsError(FootnoteError):
    """A setting or an argument is wrong. The command line exits with 2."""
