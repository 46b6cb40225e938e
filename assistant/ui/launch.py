"""`footnote ui`: the same `streamlit run app.py`, from a checkout or an installed wheel."""

from pathlib import Path

_HERE = Path(__file__).parent
# The wheel carries app.py and .streamlit/ here. In a checkout they are at the top.
_BUNDLED = _HERE / "bundled" / "app.py"


def launch(notes: Path | None, port: int | None, host: str | None = None) -> int:
    """Serve until Ctrl-C, and return the exit status."""
    from streamlit.web import cli

    from assistant.ui.access import check_address

    script = _BUNDLED if _BUNDLED.is_file() else _HERE.parents[1] / "app.py"
    arguments = ["run", str(script)]
    if host is not None:
        check_address(host)
        arguments.append(f"--server.address={host}")
    if port is not None:
        arguments.append(f"--server.port={port}")
    if notes is not None:
        arguments += ["--", f"--notes={notes}"]
    try:
        cli.main(arguments, prog_name="streamlit", standalone_mode=False)
    except SystemExit as end:
        return 1 if end.code else 0
    except RuntimeError as error:  # How click passes Ctrl-C on.
        if not isinstance(error.__cause__, KeyboardInterrupt):
            raise
    return 0
