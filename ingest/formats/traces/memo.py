"""Remembering what a repeated piece of history decoded to, across spans and across requests."""

from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")
MAX_CHARACTERS = 8 * 2**20
# What an entry costs besides its text, in the same unit.
_OVERHEAD = 400


class Memo(dict[Hashable, V], Generic[V]):
    """Bounded by the size of the text behind it, which `lru_cache` cannot be. When full it starts again."""

    size = 0

    def keep(self, key: Hashable, value: V, size: int) -> V:
        if self.size > MAX_CHARACTERS:
            self.clear()
            self.size = 0
        self.size += size + _OVERHEAD
        self[key] = value
        return value
