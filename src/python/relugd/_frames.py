"""pandas' tables as arrays with named columns. pandas is never imported here."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from relugd._options import is_text


def _is_pandas(value: object, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def column_names(table: Any) -> list[str]:
    """Empty for anything but a DataFrame or a named Series."""
    if _is_pandas(table, "DataFrame"):
        return [str(column) for column in table.columns.tolist()]
    return [str(table.name)] if _is_pandas(table, "Series") and table.name is not None else []


def numbers_of(name: str, table: Any) -> Any:
    """A DataFrame's or a Series' values, as a view where they have one type."""
    if not _is_pandas(table, "DataFrame") and not _is_pandas(table, "Series"):
        return table
    values = table.to_numpy()
    if values.dtype.kind in "fiub":
        return values
    for column, dtype in (table if table.ndim == 2 else table.to_frame()).dtypes.items():
        if dtype.kind not in "fiub":
            raise TypeError(f"column {column!r} of {name} has the type {dtype}: drop or encode it")
    # Bools among numbers, or nullable types. The library says where a missing value is.
    return table.to_numpy(dtype=np.float64, na_value=np.nan)


def split_data(options: dict[str, Any]) -> dict[str, Any]:
    """The options, with a DataFrame for `data` turned into `x` and `y`."""
    data, label = options.get("data"), options.get("label")
    if data is None or is_text(data):
        return options
    if not _is_pandas(data, "DataFrame"):
        raise TypeError("data takes a path or a pandas DataFrame: give arrays as x and y")
    if options.get("x") is not None or options.get("y") is not None:
        raise ValueError("give data, or x and y, but not both")
    names = column_names(data)
    if len(names) < 2:
        raise ValueError("data needs a column of labels, and at least one of inputs")
    place = len(names) - 1 if label is None else _place_of(str(label), names)
    if place == len(names) - 1:
        inputs = data.iloc[:, :place]  # a slice can be a view
    else:
        inputs = data.iloc[:, [other for other in range(len(names)) if other != place]]
    return options | {"x": inputs, "y": data.iloc[:, place], "data": None, "label": None}


def in_order(table: Any, wanted: Sequence[str]) -> Any:
    """A DataFrame's columns by name. Anything that has none of the names is left as it is."""
    names = column_names(table)
    if not _is_pandas(table, "DataFrame") or names == list(wanted) or set(names).isdisjoint(wanted):
        return table
    return table.iloc[:, [_place_of(name, names) for name in wanted]]


def _place_of(name: str, names: list[str]) -> int:
    if names.count(name) != 1:
        raise ValueError(f"the table needs one column named {name!r}, and has {', '.join(names)}")
    return names.index(name)
