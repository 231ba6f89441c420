"""Results on stdout, progress on stderr."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator

_PATIENCE_S = 1.0


def print_json(value: object) -> None:
    """Print one line of JSON. An undefined number must already be None."""
    print(json.dumps(value, allow_nan=False), flush=True)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the share done, 0–1.

    The bar appears only on a terminal, and only once the work has proved slow.
    """
    due = time.monotonic() + _PATIENCE_S
    show: Callable[[float], None] | None = None
    with contextlib.ExitStack() as stack:

        def advance(share: float) -> None:
            nonlocal show
            if show is None and time.monotonic() > due and sys.stderr.isatty():
                show = stack.enter_context(_shown_bar(label))
            if show:
                show(share)

        yield advance


@contextlib.contextmanager
def _shown_bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(label), total=1.0)
        yield lambda share: bar.update(task, completed=share)
