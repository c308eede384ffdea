"""The progress bar of long runs."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, Self

# Seconds before a bar appears, so that quick runs print nothing.
DELAY = 2.0


def progress_bar(items: Iterable[Any] | None, total: int, label: str, show: bool) -> Any:
    """Wrap ``items`` in a bar on standard error; without them, the caller updates it.

    The bar shows only on a terminal or in a notebook, never in a log file.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (show and watched):
        return _NoBar(() if items is None else items)
    from tqdm import tqdm

    return tqdm(items, total=total, desc=label, delay=DELAY, leave=False)


class _NoBar:
    """Stands in for a bar that nobody would see, and spares the import."""

    def __init__(self, items: Iterable[Any]) -> None:
        self.items = items

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def update(self, count: int = 1) -> None:
        pass
