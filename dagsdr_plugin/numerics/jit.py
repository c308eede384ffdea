"""The one place where Numba is configured."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use, letting sums be reordered so that they vectorise."""
    options: dict[str, Any] = {
        "fastmath": {"reassoc", "contract", "nsz", "arcp"},
        "error_model": "numpy",
    }
    # A callee left as a call is optimised differently when fresh and when cached, and the last
    # digits of a p-value would tell the two apart.
    options["forceinline"] = True
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return cast(F, numba.njit(**options)(function))


def interruptible(function: F) -> F:
    """Let Ctrl-C out as itself. While it returns a tuple, Numba wraps it in a SystemError."""

    @wraps(function)
    def wrapper(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None

    return cast(F, wrapper)
