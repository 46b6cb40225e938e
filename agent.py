"""Footnote in the terminal. The same program as the installed `footnote` command."""

from assistant.cli.main import main

if __name__ == "__main__":
    main()
