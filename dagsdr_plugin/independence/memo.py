"""A least-recently-used store for intermediate results, bounded in bytes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, Protocol, TypeVar

# What an entry costs beside its arrays: the key, and the Python objects around them.
ENTRY_OVERHEAD = 1024
# An offshoot leaves its parent the rest, for the columns that all work starts from.
OFFSHOOT_SHARE = 0.6


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=Sized)


class Memo:
    """``memo(f, *args)`` returns ``f(*args)``, computing it only if it is not held.

    Nothing is dropped until ``trim``, so one test never has to compute a thing twice.
    """

    def __init__(self, limit: float, parent: "Memo | None" = None) -> None:
        self.limit, self.nbytes, self._parent = limit, 0, parent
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

    def offshoot(self) -> "Memo":
        """Return a store for work that will soon be useless, within this one's limit.

        Its memory is free again when it is dropped, and fresh memory costs as much as most work.
        """
        return Memo(self.limit * OFFSHOOT_SHARE, self)

    def trim(self, reserved: int = 0) -> None:
        """Drop the entries unused for longest, down to the limit less ``reserved`` bytes."""
        if self.nbytes + reserved > self.limit:
            with self._lock:
                while self._entries and self.nbytes + reserved > self.limit:
                    self.nbytes -= self._entries.popitem(last=False)[1][1]
        if self._parent is not None:
            self._parent.trim(self.nbytes)
