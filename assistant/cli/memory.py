"""`memory`: the facts that are remembered."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from assistant.cli.options import Group, json_option, open_workspace
from assistant.cli.output import local_time, print_json, print_notice, show, tell
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Fact, Facts


_fact_argument = click.argument("fact", metavar="ID", type=int, help=t("facts.help_id"))
_text_argument = click.argument("text", nargs=-1, required=True, help=t("facts.help_text"))


@click.group(cls=Group, invoke_without_command=True, help=t("help.memory"))
@json_option
@click.pass_context
def memory(context: click.Context, json: bool) -> None:
    if context.invoked_subcommand is None:
        context.invoke(_list, json=json)


@memory.command("list", help=t("facts.help_list"))
@json_option
@click.pass_context
def _list(context: click.Context, json: bool) -> None:
    facts = _facts(context)
    if json:
        print_json({"enabled": facts.enabled, "facts": list(map(_json, facts.all()))})
    else:
        print_facts(facts.all())
        _say_if_off(facts)


@memory.command("add", help=t("facts.help_add"))
@_text_argument
@json_option
@click.pass_context
def _add(context: click.Context, text: tuple[str, ...], json: bool) -> None:
    facts = _facts(context)
    _print_one(facts.add(" ".join(text)), json)
    _say_if_off(facts)


@memory.command("correct", help=t("facts.help_correct"))
@_fact_argument
@_text_argument
@json_option
@click.pass_context
def _correct(context: click.Context, fact: int, text: tuple[str, ...], json: bool) -> None:
    _print_one(_facts(context).correct(fact, " ".join(text)), json)


@memory.command("confirm", help=t("facts.help_confirm"))
@_fact_argument
@json_option
@click.pass_context
def _confirm(context: click.Context, fact: int, json: bool) -> None:
    _print_one(_facts(context).confirm(fact), json)


@memory.command("forget", help=t("facts.help_forget"))
@click.argument("ids", metavar="[ID]...", type=int, nargs=-1, help=t("facts.help_id"))
@click.option("--all", "everything", is_flag=True, help=t("facts.help_all"))
@click.pass_context
def _forget(context: click.Context, ids: tuple[int, ...], everything: bool) -> None:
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


@memory.command("on", help=t("facts.help_on"))
@click.pass_context
def _on(context: click.Context) -> None:
    _facts(context).set_enabled(True)
    tell(t("facts.on"))


@memory.command("off", help=t("facts.help_off"))
@click.pass_context
def _off(context: click.Context) -> None:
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


def _facts(context: click.Context) -> "Facts":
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
