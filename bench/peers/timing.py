"""Finds the fastest of a peer's ways to do one thing, and times it."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Variants = dict[str, Callable[[], Any]]


@dataclass
class Timer:
    """`wait` returns when a result is ready, and `label` names the case in messages."""

    wait: Callable[[Any], None]
    label: str

    def seconds(self, run: Callable[[], Any]) -> float:
        start = time.perf_counter()
        self.wait(run())
        return time.perf_counter() - start

    def trials(self, variants: Variants, is_right: Callable[[Any], bool]) -> dict[str, float]:
        """Leaves out a variant that fails, as some do on large arrays."""
        found = {}
        for name, run in variants.items():
            try:
                if not is_right(run()):
                    raise ValueError("its result is wrong")
                found[name] = self.seconds(run)
            except Exception as error:
                print(f"{self.label}, {name}: {error}", file=sys.stderr)
        return found

    def fastest(self, variants: Variants, is_right: Callable[[Any], bool], values: int) -> dict[str, Any] | None:
        trials = self.trials(variants, is_right)
        if not trials:
            return None
        best = min(trials, key=lambda name: trials[name])
        seconds = statistics.median(self.seconds(variants[best]) for _ in range(5))
        return {"variant": best, "values_per_second": values / seconds}
