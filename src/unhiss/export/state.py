"""All that the graph remembers from hop to hop, as parts of one vector."""

import copy
import math

from unhiss.export.tensors import Tensor, concatenate, where


class State:
    """Hands out parts of the vector `before`, which is zeros when a stream starts."""

    def __init__(self, before: Tensor) -> None:
        self._before = before
        self._sizes: dict[Tensor, int] = {}
        self._updates: dict[Tensor, Tensor] = {}
        self._is_paused: Tensor | None = None

    @property
    def size(self) -> int:
        return sum(self._sizes.values())

    def part(self, *shape: int) -> Tensor:
        """A new part, as the last hop left it."""
        size = math.prod(shape)
        part = self._before[self.size : self.size + size].reshape(*shape)
        self._sizes[part] = size
        return part

    def update(self, part: Tensor, value: Tensor) -> Tensor:
        """Keep `value` for the next hop, and return it."""
        self._updates[part] = where(self._is_paused, part, value) if self._is_paused else value
        return value

    def unless(self, is_paused: Tensor) -> "State":
        """The same vector, but updates through this do nothing in a hop that `is_paused`."""
        view = copy.copy(self)
        view._is_paused = is_paused
        return view

    def after(self) -> Tensor:
        return concatenate(*(self._updates[part].reshape(-1) for part in self._sizes))
