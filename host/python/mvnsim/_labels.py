"""Matches the variables of pandas objects by their labels."""

import functools
import operator
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

Labels = tuple[Hashable, ...]


def labels_of(values: Any) -> Labels | None:
    """A DataFrame's columns, or a Series' index."""
    return tuple(values.columns if values.ndim == 2 else values.index) if hasattr(values, "iloc") else None


def are_names(labels: Labels | None) -> bool:
    """pandas' default 0, 1, 2 may be no more than positions."""
    return labels is not None and labels != tuple(range(len(labels)))


def in_order(values: Any, labels: Labels | None, what: str) -> Any:
    """Picks the variables of a pandas object, or of each in a list. If a side has no names, they stay in order."""
    if labels is None:
        return values
    if isinstance(values, list | tuple):
        return [in_order(each, labels, what) if hasattr(each, "iloc") else each for each in values]
    found = labels_of(values)
    if found is None or found == labels:
        return values
    if missing := set(labels) - set(found):
        if not are_names(labels) or not are_names(found):
            return values
        lacking = [label for label in labels if label in missing]
        raise ValueError(
            f"{what} lacks {lacking} of the distribution's variables; its .to_numpy() would be taken in order"
        )
    if repeated := [label for label in labels if found.count(label) > 1 or labels.count(label) > 1]:
        raise ValueError(f"{what} cannot be matched by name, because {repeated[0]!r} stands twice")
    if not are_names(labels) and len(found) > len(labels):
        return values
    return values[list(labels)] if values.ndim == 2 else values.loc[list(labels)]


def square_in_order(values: Any, labels: Labels | None, what: str) -> Any:
    """The same for both axes of a matrix."""
    if isinstance(values, list | tuple):
        return [square_in_order(each, labels, what) if hasattr(each, "columns") else each for each in values]
    return in_order(in_order(values, labels, what).T, labels, what).T if hasattr(values, "columns") else values


def labelled_as(model: Any, array: Any) -> Any:
    """Gives an array the labels of a DataFrame of its shape. Anything else has none to give."""
    return (
        type(model)(array, model.index, model.columns)
        if hasattr(model, "columns") and hasattr(model, "iloc")
        else array
    )


def covariance_labels(cov: Any) -> Labels | None:
    if not hasattr(cov, "columns") or len(cov.columns) != len(cov.index):
        return None
    columns, rows = tuple(cov.columns), tuple(cov.index)
    return rows if not are_names(columns) and set(rows) != set(columns) else columns


@functools.lru_cache(maxsize=8)
def numbered(stem: str, first: int, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{first + j}" for j in range(count))


def shown_names(labels: Labels | None, count: int) -> list[Any]:
    """x1, x2 and so on stand in for none."""
    return list(labels if labels and are_names(labels) else numbered("x", 1, count))


def message_labels(labels: Labels | None, count: int, noun: str) -> list[str]:
    """What the library's errors call each variable."""
    if labels and are_names(labels):
        return [f"{noun} {name!r}" for name in labels]
    return list(numbered(f"{noun} ", 0, count))


def position_of(name: Any, labels: Labels | None, count: int) -> int:
    known = list(labels) if labels and are_names(labels) else [*range(count), *shown_names(None, count)]
    if known.count(name) != 1:
        problem = "stands twice" if name in known else f"is not among the variables {shown_names(labels, count)[:12]}"
        raise ValueError(f"{name!r} {problem}")
    return known.index(name) % count


def positions(chosen: Any, labels: Labels | None, count: int) -> list[int]:
    """Takes one or several names or positions, a slice or a mask. Whole numbers are labels only in a pandas Index."""
    if isinstance(chosen, slice):
        return list(range(count)[chosen])
    items = list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    are_numbers = labels is None and set(map(type, items)) == {int}
    if are_numbers and len(set(items)) == len(items) and min(items) >= 0 and max(items) < count:  # The usual case.
        return items
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != count:
            raise ValueError(f"the mask has {len(items)} entries for {count} variables")
        return [j for j, wanted in enumerate(items) if wanted]
    found = []
    for item in items:
        if not hasattr(item, "__index__") or hasattr(chosen, "get_loc"):
            found.append(position_of(item, labels, count))
        elif labels and item in labels and labels.index(item) != item:
            raise ValueError(f"{item} could be a label or a position; give labels as a pandas Index or a dict's keys")
        elif -count <= operator.index(item) < count:
            found.append(operator.index(item) % count)
        else:
            raise ValueError(f"there is no variable {item}; they are numbered 0 to {count - 1}")
    if not found:
        raise ValueError("no variables are chosen")
    if len(set(found)) < len(found):
        twice = next(j for j in found if found.count(j) > 1)
        raise ValueError(f"{message_labels(labels, count, 'variable')[twice]} is chosen twice")
    return found
