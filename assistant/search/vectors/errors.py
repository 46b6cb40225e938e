"""How a model fails. Search goes on without it, and says why."""

from assistant.errors import FootnoteError


class ModelUnavailable(FootnoteError):
    """The model can't be had or run."""


class ModelUnsupported(ModelUnavailable):
    """Trying again won't help: the setting has to change."""


class ModelRefused(ModelUnsupported):
    """The hub answered, and does not serve it."""


class ServiceFailed(ModelUnavailable):
    pass


def for_the_log(error: FootnoteError) -> str:
    """A service's refusal may quote the query or the passage that it was sent."""
    return "the embedding service failed" if isinstance(error, ServiceFailed) else str(error)
