"""What a set-up form means: which settings it changes, and where a key may go."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from assistant.config.settings import Settings, load_settings
from assistant.config.sources import save_settings, setting_sources
from assistant.errors import FootnoteError, SettingsError
from assistant.llm.presets import NO_MODEL, preset_for, providers, resolve_model
from assistant.locales import t
from assistant.storage.private_list import PrivateList
from assistant.vault.walk import walk

_OF_A_MODEL = ("LLM_PROVIDER", "LLM_MODEL", "LLM_BASE_URL", "LLM_API_KEY", "LLM_CONTEXT_TOKENS", "LLM_LOCAL")


@dataclass(frozen=True)
class Setup:
    """The settings as they stood when a form was drawn. Saving changes only what differs from them."""

    settings: Settings
    values: Mapping[str, str] = field(repr=False)
    # Where a setting comes from, if that outranks the config file.
    overridden: Mapping[str, str]
    provider: str | None
    private: tuple[str, ...]

    @cached_property
    def folders(self) -> list[str]:
        """Those that could be made private, with or without notes in them."""
        with suppress(FootnoteError):  # The form is also drawn for a folder that can't be read.
            return sorted(walk(self.settings.notes_dir).folders, key=str.casefold)
        return []

    def value(self, name: str) -> str:
        return self.values.get(name, "")

    @property
    def tied_by(self) -> str | None:
        """A setting that a form can't change, and that must not pass to another provider or address."""
        ties = {"LLM_API_KEY": self.settings.llm.api_key, "LLM_LOCAL": self.settings.llm.local}
        return next((name for name, on in ties.items() if on and name in self.overridden), None)

    def is_present(self, provider: str, address: str) -> bool:
        return (provider, address.rstrip("/")) == (self.provider, self.settings.llm.base_url or "")

    def key_name(self, provider: str, address: str) -> str:
        """A provider's own variable is only ever sent to that provider's hosts."""
        preset = preset_for(provider)
        general = self.is_present(provider, address) and self.settings.llm.api_key
        try:
            own = not general and preset.owns(address or preset.base_url)
        except ValueError:  # `preview` reports the address.
            own = False
        return preset.key_variable if own else "LLM_API_KEY"

    def saved_key(self, provider: str, address: str) -> str:
        name = self.key_name(provider, address)
        return self.value(name) if name != "LLM_API_KEY" or self.is_present(provider, address) else ""

    def endpoint(self, provider: str, address: str, key: str) -> dict[str, str]:
        """`key` is the one to use there, new or saved."""
        # One that a key or an address implies stays implied: those may hold for this working folder only.
        named = self.value("LLM_PROVIDER") if self.is_present(provider, address) else provider
        chosen = {"LLM_PROVIDER": named, "LLM_BASE_URL": address, "LLM_API_KEY": ""}
        return chosen | {self.key_name(provider, address): key}

    @property
    def provider_keys(self) -> list[str]:
        """The names of those that are set."""
        return list(filter(self.value, (preset_for(provider).key_variable for provider in providers())))

    def no_model(self, removes_keys: bool) -> dict[str, str]:
        """A key or an address that stays would choose a provider, unless none is chosen by name."""
        wanted = dict.fromkeys((*_OF_A_MODEL, *self.provider_keys * removes_keys), "")
        choosing = filter(self.value, ("LLM_BASE_URL", *self.provider_keys))
        stays = any(name in self.overridden or name not in wanted for name in choosing)
        return wanted | {"LLM_PROVIDER": NO_MODEL if stays else ""}

    def changes(self, wanted: Mapping[str, str]) -> dict[str, str]:
        return {
            name: value
            for name, value in wanted.items()
            if name not in self.overridden and value != self.value(name)
        }

    def preview(self, wanted: Mapping[str, str]) -> Settings:
        """The settings as they would be after saving. Refuses any that could not be used."""
        changes, now = self.changes(wanted), read_setup(self.settings)
        # A key or a tick that was meant for one address must not go with another.
        if changes.keys() & set(_OF_A_MODEL) and any(now.value(n) != self.value(n) for n in _OF_A_MODEL[:3]):
            raise SettingsError(t("setup.changed_elsewhere"))
        changes.pop("FOOTNOTE_LANG", None)  # Loading it would switch the language already.
        if (provider := wanted.get("LLM_PROVIDER", "").lower()) in providers():
            name = self.key_name(provider, wanted["LLM_BASE_URL"])
            if name != "LLM_API_KEY" and not (wanted[name] or name in self.overridden):
                raise SettingsError(t("setup.needs_key"))
        settings = load_settings(self.settings.notes_dir, changes)
        resolve_model(settings.llm)
        return settings

    def save(self, wanted: Mapping[str, str], private: Sequence[str]) -> None:
        self.preview(wanted)
        PrivateList(self.settings).rewrite(self.private, private)
        save_settings(self.changes(wanted))


def read_setup(settings: Settings) -> Setup:
    sources = setting_sources()
    values = {name: value.strip() for source in sources.values() for name, value in source.items()}
    overridden = {name: origin for origin, source in sources.items() if origin != "file" for name in source}
    try:
        provider = model.provider if (model := resolve_model(settings.llm)) else None
    except FootnoteError:  # The form is there to mend it.
        provider = settings.llm.provider if settings.llm.provider in providers() else None
    return Setup(settings, values, overridden, provider, tuple(PrivateList(settings).entries()))


def has_unusable_model(settings: Settings) -> bool:
    try:
        resolve_model(settings.llm)
    except FootnoteError:
        return True
    return False
