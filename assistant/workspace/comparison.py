"""One question put to several models at once. Nothing is saved, and no note can change."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from assistant.config import ModelSettings
from assistant.errors import SettingsError
from assistant.llm.client import ChatClient
from assistant.llm.presets import Model, providers, resolve_model
from assistant.personas import DEFAULT, load_persona
from assistant.react import events as ev
from assistant.react.steps import play
from assistant.texts import t
from assistant.workspace import assembly
from assistant.workspace.assembly import Parts
from assistant.workspace.run import Run

_MOST_MODELS = 6


def compare(parts: Parts, question: str, names: Sequence[str]) -> list[tuple[Model, Run]]:
    if not 2 <= len(names) <= _MOST_MODELS:
        raise SettingsError(t("workspace.compare_count", limit=_MOST_MODELS))
    models = [model_named(parts.settings.llm, name) for name in names]
    stops = [threading.Event() for _ in models]
    return [(m, Run(_turn(parts, m, question, stop), stop)) for m, stop in zip(models, stops, strict=True)]


def model_named(own: ModelSettings, name: str) -> Model:
    """`provider/model`, a provider alone, or another model of the configured provider."""
    configured = resolve_model(own)
    provider, _, model = name.strip().partition("/")
    if (provider := provider.lower()) not in providers():
        if configured is None:
            raise SettingsError(t("workspace.compare_name", name=name, known=", ".join(providers())))
        provider, model = configured.provider, name.strip()
    # The configured address, key, price and LLM_LOCAL were given for that provider, or that model, alone.
    settings = ModelSettings(provider, model or None, temperature=own.temperature, keys=own.keys)
    if configured and provider == configured.provider:
        same = model in ("", configured.name)
        settings = own if same else replace(own, provider=provider, model=model, price=None, local=False)
    resolved = resolve_model(settings)
    assert resolved
    return resolved


def _turn(parts: Parts, model: Model, question: str, stop: threading.Event) -> Iterator[ev.Event]:
    log: list[ev.Event] = [ev.TurnStarted("", question, assembly.preface())]
    yield log[0]
    with closing(ChatClient(model, parts.door)) as client:
        yield from play(
            assembly.respond(parts, client, load_persona(DEFAULT), log, stop, read_only=True),
            log,
            save=lambda _: None,
        )
