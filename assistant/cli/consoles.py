"""rich's consoles. They are slow to import, so this module is imported where something is drawn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Yields the function that sets its text."""
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    with Live(spinner, console=err, transient=True, refresh_per_second=4, redirect_stdout=False):
        yield lambda text: spinner.update(text=Text(text))
