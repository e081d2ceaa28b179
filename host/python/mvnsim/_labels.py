"""Matches the variables of pandas objects by their labels."""

from collections.abc import Hashable
from typing import Any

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


def covariance_labels(cov: Any) -> Labels | None:
    if not hasattr(cov, "columns") or len(cov.columns) != len(cov.index):
        return None
    columns, rows = tuple(cov.columns), tuple(cov.index)
    return rows if not are_names(columns) and set(rows) != set(columns) else columns
