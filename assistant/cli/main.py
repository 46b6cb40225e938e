"""The entry point: find the command, run it, and turn a failure into one message and an exit status."""

import gc
import io
import os
import sqlite3
import sys
from collections.abc import Collection
from contextlib import suppress

from assistant.cli.output import INTERRUPTED, print_error, print_json
from assistant.config.settings import load_settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t


def main() -> None:
    _use_utf8()
    gc.set_threshold(50_000)  # Reading a folder makes millions of small objects, and few cycles.
    # numpy's matrices are small here, and its threads would spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A byte that is not UTF-8 arrives as half a character, which nothing downstream accepts.
    arguments = [word.encode(errors="surrogateescape").decode(errors="replace") for word in sys.argv[1:]]
    try:
        _run(arguments)
    except (FootnoteError, sqlite3.DatabaseError) as error:
        message = str(error) if isinstance(error, FootnoteError) else t("cli.storage_failed", reason=error)
        if "--json" in arguments:
            print_json({"status": "failed", "error": message})
        print_error(message)
        sys.exit(2 if isinstance(error, SettingsError) else 1)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # Else Python goes through every object once more before it exits.


def _run(arguments: list[str]) -> None:
    notes, arguments = _take_notes_option(arguments)
    settings = None
    try:
        settings = load_settings(notes)
    except SettingsError:
        if not {"--help", "-h"} & set(arguments):
            raise

    from assistant.cli.commands import COMMANDS, program  # After the settings: help is in their language.

    program(_with_command(arguments, COMMANDS), prog_name="footnote", obj=settings)


def _take_notes_option(arguments: list[str]) -> tuple[str | None, list[str]]:
    """`--notes` holds for every command, before its name or after."""
    notes, rest, words = None, [], iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word == "--notes" or word.startswith("--notes="):
            if not (notes := word.partition("=")[2] if "=" in word else next(words, "")):
                raise SettingsError(t("cli.notes_needs_folder"))
        else:
            rest.append(word)
    return notes, rest


def _with_command(arguments: list[str], commands: Collection[str]) -> list[str]:
    """No command means a chat, and anything else a question."""
    first = next((word for word in arguments if word != "--json"), "-i")
    if first in commands:
        return [first, *arguments[: arguments.index(first)], *arguments[arguments.index(first) + 1 :]]
    if first in ("--help", "-h", "--version"):
        return arguments
    if first == "-i":
        return ["chat", *(word for word in arguments if word != first)]
    import difflib

    if " " not in first and (meant := difflib.get_close_matches(first, commands, 1, 0.8)):
        raise SettingsError(t("cli.did_you_mean", word=first, command=meant[0]))
    return ["ask", *arguments]


def _use_utf8() -> None:
    if sys.getfilesystemencoding() == "ascii":  # Every note with a Chinese name would be unreadable.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):
                stream.reconfigure(encoding="utf-8", errors="replace")
