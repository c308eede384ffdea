"""The one part of a pool that needs Dask itself."""

from typing import Any

from distributed import WorkerPlugin

from .worker import SHARED


class SharedData(WorkerPlugin):  # type: ignore[misc]
    """Gives the data to each worker once, also to one that starts after another has died."""

    def __init__(self, token: str, shared: Any) -> None:
        self.token, self.shared = token, shared

    def setup(self, worker: Any) -> None:
        SHARED[self.token] = self.shared

    def teardown(self, worker: Any) -> None:
        SHARED.pop(self.token, None)
