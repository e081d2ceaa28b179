"""A table of observations, as the statistical methods take it."""

from typing import Any

from mvnsim import _core
from mvnsim._inputs import card_tensor, host_array, is_on_card, readable
from mvnsim._labels import labels_of, message_labels, shown_names
from mvnsim._settings import FLOAT32, FLOAT64, open_device


class Table:
    """The rows stay where they are, and are copied only to convert them. A vector is one column."""

    def __init__(self, x: Any, device: object = None) -> None:
        self.labels = labels_of(x) if hasattr(x, "columns") else None
        if is_on_card(x):
            self.rows = card_tensor(x, 0, "x")
        else:
            for name, kind in x.dtypes.items() if self.labels else ():
                if kind.kind not in "fiub":
                    host_array(x[name], f"column {name!r}")  # So that an error names it.
            array = host_array(x, "x")
            dtype = FLOAT32 if array.dtype == FLOAT32 else FLOAT64
            self.rows = readable(array[:, None] if array.ndim == 1 else array, dtype)
        if len(self.rows.shape) != 2:
            raise ValueError(f"x must have one observation a row, but has the shape {self.rows.shape}")
        self.dim = self.rows.shape[1]
        self.device = self.rows.device if device is None else open_device(device)

    def data(self) -> _core.Data:
        return _core.Data.create(self.rows, self.device, message_labels(self.labels, self.dim, "column"))

    def context(self) -> dict[str, Any]:
        """The fields that every result has."""
        return {"names": shown_names(self.labels, self.dim), "device": self.device.id, "_labels": self.labels}
