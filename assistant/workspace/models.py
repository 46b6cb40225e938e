"""The models that can be compared: the configured one, those that the user added, and the presets' own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from assistant.config.settings import ADDED_FIELDS, ModelSettings, Settings, added_model
from assistant.config.sources import save_settings, setting_sources
from assistant.errors import FootnoteError, SettingsError
from assistant.llm.offered import offered_models
from assistant.llm.presets import Model, preset_for, providers, resolve_model
from assistant.locales import t
from assistant.outbound.door import Door


@dataclass(frozen=True)
class Choice:
    # What `compare` takes: its label, with `@HOST` added if another address has the same model.
    name: str
    # None if it was added and can no longer be used, as when its key is gone.
    model: Model | None
    problem: str = ""
    configured: bool = False
    added: ModelSettings | None = None


def configured_model(settings: Settings) -> Model | None:
    """If the settings give no price, it keeps the one that it had as an added model."""
    if model := resolve_model(settings.llm):
        prices = (added.price for _, added in settings.added_models if _is(added, model))
        return replace(model, price=model.price or next(prices, None))
    return None


class Models:
    def __init__(self, settings: Settings, door: Door) -> None:
        self._settings, self._door = settings, door
        self._own = configured_model(settings)

    def choices(self) -> list[Choice]:
        """The configured one first, then those that were added, then the presets' that have a key."""
        own, added = self._own, [added for _, added in self._settings.added_models]
        found: dict[str, Choice] = {}
        if own:
            found[own.label] = Choice(own.label, own, configured=True)
        for each in (each for each in added if not (own and _is(each, own))):
            name = f"{each.provider}/{each.model}"
            name += f"@{(each.base_url or '').partition('//')[2].rpartition('@')[2]}" * (name in found)
            try:
                found[name] = Choice(name, self._resolved(each), added=each)
            except FootnoteError as error:
                found[name] = Choice(name, None, str(error), added=each)
        for provider in sorted(providers(), key=lambda name: not own or name != own.provider):
            preset = preset_for(provider)
            for name in (f"{provider}/{model}" for model in (preset.model, *preset.others) if model):
                with suppress(FootnoteError):  # It has no key.
                    found.setdefault(name, Choice(name, model_named(self._settings.llm, name)))
        return list(found.values())

    def named(self, name: str) -> Model:
        choices, name = {choice.name: choice for choice in self.choices()}, name.strip()
        if name not in choices:
            model = model_named(self._settings.llm, name)
            listed = choices.get(model.label)
            return listed.model if listed and listed.model else model
        if found := choices[name].model:
            return found
        raise SettingsError(f"{name}: {choices[name].problem}")

    def offered(self, fields: Mapping[str, str], replacing: Choice | None = None) -> list[str]:
        """Asks the server that `fields` name for its models."""
        return offered_models(self._checked({**fields, "MODEL": "-", "LOCAL": ""}, replacing)[1], self._door)

    def save(self, fields: Mapping[str, str], replacing: Choice | None = None) -> None:
        """`fields` are some of `ADDED_FIELDS`. An empty key keeps the saved one, at the same address only."""
        values, model = self._checked(fields, replacing)
        if values["LOCAL"] and not model.local:
            raise SettingsError(t("compare.never_local", host=model.host, model=model.name))
        own = self._own
        if own and (own.label, own.base_url) == (model.label, model.base_url):
            raise SettingsError(t("compare.is_configured", name=model.label))
        slot = self._slot(replacing)
        if any(_is(added, model) for number, added in self._settings.added_models if number != slot):
            raise SettingsError(t("compare.listed_already", name=model.label))
        taken = setting_sources()["file"]
        slot = slot or next(n for n in count(1) if f"COMPARE_{n}_MODEL" not in taken)
        save_settings({f"COMPARE_{slot}_{name}": value for name, value in values.items()})

    def remove(self, choice: Choice) -> None:
        if slot := self._slot(choice):
            save_settings({f"COMPARE_{slot}_{name}": "" for name in ADDED_FIELDS})

    def _slot(self, choice: Choice | None) -> int | None:
        if not (choice and choice.added):
            return None
        for number, added in self._settings.added_models:
            if added == choice.added:
                return number
        raise SettingsError(t("compare.changed_elsewhere"))

    def _checked(self, fields: Mapping[str, str], replacing: Choice | None) -> tuple[dict[str, str], Model]:
        values = {name: fields.get(name, "").strip() for name in ADDED_FIELDS}
        if not values["MODEL"]:
            raise SettingsError(t("compare.needs_name"))
        # Written out, so that the word "local" stays with this address whatever else changes.
        values["BASE_URL"] = values["BASE_URL"] or preset_for(values["PROVIDER"]).base_url
        if not values["BASE_URL"]:
            raise SettingsError(t("compare.needs_address"))
        try:
            wanted = added_model(values, "")
        except SettingsError as error:
            raise SettingsError(_in_words(str(error))) from None
        before = replacing.added if replacing else None
        if before and before.api_key and not wanted.api_key and before.base_url == wanted.base_url:
            values["API_KEY"], wanted = before.api_key, replace(wanted, api_key=before.api_key)
        return values, self._resolved(wanted)

    def _resolved(self, added: ModelSettings) -> Model:
        """The configured key goes only to the configured address."""
        own, llm, address = self._own, self._settings.llm, _address(added)
        key = added.api_key or (llm.api_key if own and address == own.base_url else None)
        preset = preset_for(added.provider or "") if added.provider in providers() else None
        if preset and preset.owns(address) and not (key or preset.key_variable in llm.keys):
            raise SettingsError(t("compare.needs_key"))
        added = replace(added, api_key=key, keys=llm.keys, temperature=llm.temperature)
        try:
            model = resolve_model(replace(added, reply_seconds=llm.reply_seconds))
        except SettingsError as error:
            raise SettingsError(_in_words(str(error))) from None
        assert model
        return model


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


def _address(added: ModelSettings) -> str:
    return (added.base_url or "").removesuffix("/chat/completions")


def _is(added: ModelSettings, model: Model) -> bool:
    return (added.provider, added.model, _address(added)) == (model.provider, model.name, model.base_url)


def _in_words(error: str) -> str:
    """With the form's labels in place of the settings' names."""
    for name in ("BASE_URL", "API_KEY", "CONTEXT_TOKENS", "PRICE_INPUT", "PRICE_OUTPUT"):
        label = t("compare.quoted", label=t(f"compare.field_{name.lower()}"))
        error = error.replace(f"LLM_{name}", label).replace(name, label)
    return error
