"""The progress bar of long runs."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# Seconds before a bar appears, so that quick runs print nothing.
DELAY = 2.0


def progress_bar(items: Iterable[Any] | None, total: int, label: str, show: bool) -> Any:
    """Wrap ``items`` in a bar on standard error; without them, the caller updates it.

    The bar shows only on a terminal or in a notebook, never in a log file.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    hidden = not (show and watched)
    return tqdm(items, total=total, desc=label, delay=DELAY, leave=False, disable=hidden)
