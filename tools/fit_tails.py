#!/usr/bin/env python3
"""Derives the coefficients in kernels/common/normal_tails.hpp, by least squares at Chebyshev nodes. Needs mpmath."""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60


def scaled_tail(x: mp.mpf) -> mp.mpf:
    return mp.erfc(x / mp.sqrt(2)) * mp.exp(x * x / 2) / 2


def tail(t: mp.mpf) -> mp.mpf:
    """(x + 4)·Q(x)·exp(x²/2), of t = (x - 4)/(x + 4)."""
    x = 4 * (1 + t) / (1 - t)
    return (x + 4) * scaled_tail(x)


def quantile(t: mp.mpf) -> mp.mpf:
    """r·(r - x) - v/2 where r² = -2 ln Q(x) and v = ln r², of t = 2.16/√r - 1."""
    v = 4 * mp.log(mp.mpf("2.16") / (t + 1))
    if v > 80:
        return mp.log(2 * mp.pi) / 2
    r = mp.exp(v / 2)
    return mp.findroot(lambda g: g - g * g / (2 * r * r) + mp.log(scaled_tail(r - g / r)), 1 + v / 2) - v / 2


def show(target: Callable[[mp.mpf], mp.mpf], weight: Callable[[mp.mpf], mp.mpf], terms: int) -> None:
    nodes = [mp.cospi((i + mp.mpf(0.5)) / 160) for i in range(160)]
    values = [target(t) for t in nodes]
    system = mp.matrix([[weight(t) * t**k for k in range(terms)] for t in nodes])
    fitted = mp.qr_solve(system, mp.matrix([weight(t) * y for t, y in zip(nodes, values, strict=True)]))[0]
    rounded = [float(c) for c in reversed(list(fitted))]
    error = max(abs(weight(t) * (mp.polyval(rounded, t) - y)) for t, y in zip(nodes, values, strict=True))
    print(f"{target.__name__}, within {float(error) * 2**52:.2f} eps:", ", ".join(c.hex() for c in rounded))


if __name__ == "__main__":
    show(tail, lambda t: 1 / tail(t), 24)
    show(quantile, lambda t: ((t + 1) / 2.16) ** 4, 28)
