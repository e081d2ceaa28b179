#!/usr/bin/env python3
"""Derives the coefficients in include/mvnsim/random/polynomials.hpp. Needs mpmath.

Each is a least-squares fit at Chebyshev nodes, which is close to minimax. Coefficients are rounded one at a time from
the lowest degree, and the rest are fitted again so that they absorb the rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

NODES = 120
Function = Callable[[mp.mpf], mp.mpf]


@dataclass(frozen=True)
class Problem:
    """Approximates `target` on [low, high], minimising `weight` times the error."""

    name: str
    target: Function
    weight: Function
    low: mp.mpf
    high: mp.mpf
    terms: int
    bits: int
    constant: int | None = None


def fit(problem: Problem) -> tuple[list[mp.mpf], mp.mpf]:
    """Returns the coefficients by ascending degree, and the largest weighted error in units of eps."""
    middle, radius = (problem.low + problem.high) / 2, (problem.high - problem.low) / 2
    nodes = [middle + radius * mp.cospi((i + mp.mpf(0.5)) / NODES) for i in range(NODES)]
    fixed = [] if problem.constant is None else [mp.mpf(problem.constant)]

    def residuals() -> list[mp.mpf]:
        return [problem.weight(x) * (problem.target(x) - sum(c * x**k for k, c in enumerate(fixed))) for x in nodes]

    while len(fixed) < problem.terms:
        basis = mp.matrix([[problem.weight(x) * x**k for k in range(len(fixed), problem.terms)] for x in nodes])
        lowest = mp.lu_solve(basis.T * basis, basis.T * mp.matrix(residuals()))[0]
        with mp.workprec(problem.bits):
            fixed.append(+lowest)
    return fixed, max(map(abs, residuals())) * 2 ** (problem.bits - 1)


def problems() -> list[Problem]:
    root2, zero, quarter = mp.sqrt(2), mp.mpf(0), mp.mpf(0.25)

    def sine(q: mp.mpf) -> mp.mpf:
        return -mp.sinpi(mp.sqrt(q)) / mp.sqrt(q)

    def cosine(q: mp.mpf) -> mp.mpf:
        return mp.cospi(mp.sqrt(q))

    def log_by_ratio(q: mp.mpf) -> mp.mpf:
        return -4 * mp.atanh(mp.sqrt(q)) / mp.sqrt(q)

    def log_direct(f: mp.mpf) -> mp.mpf:
        return -2 * mp.log1p(f) / f

    def exp_rest(r: mp.mpf) -> mp.mpf:
        return (mp.expm1(r) - r) / r**2

    def exp_weight(r: mp.mpf) -> mp.mpf:
        return r**2 / mp.expm1(r)

    reach = mp.log(2) / 2 + mp.mpf("1e-4")
    ratio = (root2 - 1) / (root2 + 1)
    return [
        Problem("double log", log_by_ratio, lambda q: 1 / log_by_ratio(q), zero, ratio**2, 8, 53, -4),
        Problem("double sine", sine, mp.sqrt, zero, quarter, 8, 53),
        Problem("double cosine", cosine, lambda _: mp.mpf(1), zero, quarter, 9, 53, 1),
        Problem("float log", log_direct, lambda f: 1 / log_direct(f), 1 / root2 - 1, root2 - 1, 9, 24, -2),
        Problem("float sine", sine, mp.sqrt, zero, quarter, 5, 24),
        Problem("float cosine", cosine, lambda _: mp.mpf(1), zero, quarter, 5, 24, 1),
        Problem("double exp", exp_rest, exp_weight, -reach, reach, 10, 53),
        Problem("float exp", exp_rest, exp_weight, -reach, reach, 5, 24),
    ]


def main() -> None:
    mp.mp.dps = 90
    for problem in problems():
        coefficients, error = fit(problem)
        print(f"{problem.name}, within {float(error):.2f} eps:", ", ".join(float(c).hex() for c in coefficients[::-1]))


if __name__ == "__main__":
    main()
