"""The cache in memory, which lasts as long as its process. `cache.py` is the one in the database."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class MemoryCache:
    def __init__(self) -> None:
        self._by_kind = defaultdict[str, OrderedDict[Hashable, Any]](OrderedDict)
        self._lock = threading.Lock()

    def get_or_compute(self, kind: str, key: Hashable, make: Callable[[], T], most: int = 4) -> T:
        """A value stays while it is among the `most` last used of its kind. The key must name its version."""
        with self._lock:
            recent = self._by_kind[kind]
            if key in recent:
                recent.move_to_end(key)
                return cast(T, recent[key])
        value = make()
        with self._lock:
            recent[key] = value
            while len(recent) > most:
                recent.popitem(last=False)
        return value
