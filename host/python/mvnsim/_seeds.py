"""From the arguments `seed` and `first` to a place in the stream."""

import os
import threading
from typing import Any

from mvnsim._settings import whole_number

LAST_ROW = 2**64 - 1


def choose_seed(seed: object) -> int:
    if seed is None:
        # Below 2^53, so that every JSON reader keeps it exact.
        return int.from_bytes(os.urandom(8), "little") >> 11
    return whole_number(seed, "seed, unless it is None or an mvnsim.Generator,", LAST_ROW)


class Generator:
    """A seed with a position, which each call advances by the rows, matrices or replicates that it draws.

    Two calls of 10 rows therefore give the same as one of 20. Threads that share a generator get different rows. A
    copy, in a pickle or a forked child, repeats the original's rows: give each process its own seed or `position`.
    """

    def __init__(self, seed: int | None = None, position: int = 0) -> None:
        self._seed = choose_seed(seed)
        self._position = whole_number(position, "position", LAST_ROW + 1)
        self._lock = threading.Lock()

    @property
    def seed(self) -> int:
        """The one given, or the fresh one that was taken."""
        return self._seed

    @property
    def position(self) -> int:
        """The row that the next call starts at."""
        return self._position

    def _take(self, rows: int) -> tuple[int, int]:
        with self._lock:
            first = self._position
            if first + max(rows, 1) > LAST_ROW + 1:
                raise ValueError(f"{rows} rows from row {first} pass the last row of the stream, 2^64 - 1")
            self._position += rows
        return self._seed, first

    def _give_back(self, first: int, rows: int) -> None:
        """Unless another thread has drawn since."""
        with self._lock:
            if self._position == first + rows:
                self._position = first

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._seed, self._position)

    def __repr__(self) -> str:
        return f"Generator(seed={self._seed}, position={self._position})"


Seed = int | Generator | None


def place(seed: Seed, first: int, rows: int) -> tuple[int, int]:
    """The seed and the first row of a call."""
    if not isinstance(seed, Generator):
        return choose_seed(seed), whole_number(first, "first", LAST_ROW)
    if first != 0:
        raise ValueError("a Generator has its own position, so first must be left out")
    return seed._take(rows)


def give_back(seed: Seed, first: int, rows: int) -> None:
    """Undoes place() after a call that failed."""
    if isinstance(seed, Generator):
        seed._give_back(first, rows)
