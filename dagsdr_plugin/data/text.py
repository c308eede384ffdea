"""Text that stands for quantities."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from .limits import FEW_LEVELS

# Text among numbers is a mistake, unless the column has few levels and the text is common in it,
# as in 0, 1, 2, 3+.
STRAY_SHARE = 0.04


def read_text(name: Any, labels: list[Any], codes: Floats) -> Floats | None:
    """Tell text from numbers in a column of objects; a mixture is a mistake in the data."""
    distinct = pd.Series(labels, dtype=object)
    counts = np.bincount(codes[~np.isnan(codes)].astype(int))
    word = pd.to_numeric(distinct, errors="coerce").isna().to_numpy()
    allowed = counts.sum() * (0.5 if len(distinct) > FEW_LEVELS else STRAY_SHARE)
    if 0 < counts[word].sum() <= max(allowed, 1) and not word.all():
        raise ValueError(
            f"column {name!r} holds numbers but also the text {distinct[word].iloc[0]!r}. Correct "
            "it or leave it empty; if the column is a category, list it under categorical"
        )
    if not word.any() and len(distinct) > FEW_LEVELS:
        raise ValueError(
            f"column {name!r} holds numbers stored as text, such as {distinct[0]!r}. Convert "
            "them; if the column is a category, list it under categorical"
        )
    return None
