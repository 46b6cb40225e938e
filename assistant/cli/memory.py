"""`memory`: the facts that are remembered."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assistant.cli.options import Json, open_workspace
from assistant.cli.output import local_time, print_json, print_notice, show, tell
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Fact, Facts

app = typer.Typer()

FactId = Annotated[int, typer.Argument(metavar="ID", help=t("facts.help_id"))]
Words = Annotated[list[str], typer.Argument(metavar="TEXT", help=t("facts.help_text"))]


@app.callback(invoke_without_command=True)
def _default(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        _list(context, json)


@app.command("list", help=t("facts.help_list"))
def _list(context: typer.Context, json: Json = False) -> None:
    facts = _facts(context)
    if json:
        print_json({"enabled": facts.enabled, "facts": list(map(_json, facts.all()))})
    else:
        print_facts(facts.all())
        _say_if_off(facts)


@app.command("add", help=t("facts.help_add"))
def _add(context: typer.Context, text: Words, json: Json = False) -> None:
    facts = _facts(context)
    _print_one(facts.add(" ".join(text)), json)
    _say_if_off(facts)


@app.command("correct", help=t("facts.help_correct"))
def _correct(context: typer.Context, fact: FactId, text: Words, json: Json = False) -> None:
    _print_one(_facts(context).correct(fact, " ".join(text)), json)


@app.command("confirm", help=t("facts.help_confirm"))
def _confirm(context: typer.Context, fact: FactId, json: Json = False) -> None:
    _print_one(_facts(context).confirm(fact), json)


@app.command("forget", help=t("facts.help_forget"))
def _forget(
    context: typer.Context,
    ids: Annotated[list[int] | None, typer.Argument(metavar="ID...", help=t("facts.help_id"))] = None,
    everything: Annotated[bool, typer.Option("--all", help=t("facts.help_all"))] = False,
) -> None:
    if bool(ids) == everything:
        raise SettingsError(t("facts.forget_which"))
    facts = _facts(context)
    if not ids:
        tell(t("facts.forgot_all", count=facts.forget_all()))
        return
    # All are looked up first, so that a mistyped id forgets nothing.
    for fact in [facts.get(number) for number in dict.fromkeys(ids)]:
        facts.forget(fact.id)
        tell(t("facts.forgot", text=fact.text))


@app.command("on", help=t("facts.help_on"))
def _on(context: typer.Context) -> None:
    _facts(context).set_enabled(True)
    tell(t("facts.on"))


@app.command("off", help=t("facts.help_off"))
def _off(context: typer.Context) -> None:
    _facts(context).set_enabled(False)
    tell(t("facts.off"))


def print_facts(facts: Sequence["Fact"]) -> None:
    for fact in facts:
        source = (
            t("facts.from_conversation", id=fact.conversation) if fact.conversation else t("facts.no_source")
        )
        show(f"{fact.id:>3}  {fact.text}")
        show("     " + " · ".join((local_time(fact.at), source, *_json(fact)["notes"])), "dim")
        if not fact.confirmed:
            replaces = t("facts.would_replace", id=fact.replaces) if fact.replaces else ""
            show(f"     {t('facts.unconfirmed', id=fact.id)} {replaces}".rstrip(), "yellow")
    if not facts:
        tell(t("facts.none"))


def _facts(context: typer.Context) -> "Facts":
    return open_workspace(context, model=False).facts


def _json(fact: "Fact") -> dict[str, Any]:
    from assistant.workspace import documents

    return documents.Fact.of(fact).as_dict()


def _print_one(fact: "Fact", json: bool) -> None:
    if json:
        print_json(_json(fact))
    else:
        print_facts([fact])


def _say_if_off(facts: "Facts") -> None:
    if not facts.enabled:
        print_notice(t("facts.off"))
