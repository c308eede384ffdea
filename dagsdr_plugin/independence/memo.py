"""A least-recently-used store for intermediate results, bounded in bytes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Protocol, TypeVar

# What an entry costs beside its arrays: the key, and the Python objects around them.
ENTRY_OVERHEAD = 1024


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=Sized)


class Memo:
    """``memo(f, *args)`` returns ``f(*args)``, computing it only if it is not held.

    Nothing is dropped until ``trim``, so one test never has to compute a thing twice.
    """

    def __init__(self, limit: float) -> None:
        self.limit, self.nbytes = limit, 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = Lock()

    def __call__(self, function: Callable[..., T], *args: Hashable) -> T:
        key = (function.__name__, args)
        try:
            self._entries.move_to_end(key)
            value: T = self._entries[key][0]
        except KeyError:
            value = function(*args)
            with self._lock:
                if key not in self._entries:
                    self._entries[key] = value, (size := value.nbytes + ENTRY_OVERHEAD)
                    self.nbytes += size
        return value

    def trim(self) -> None:
        """Drop the entries unused for longest, down to the limit."""
        if self.nbytes > self.limit:
            with self._lock:
                while self.nbytes > self.limit:
                    self.nbytes -= self._entries.popitem(last=False)[1][1]
