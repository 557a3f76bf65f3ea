"""Records: classes that only declare fields, stored in NumPy arrays, which kernels read and write in place."""

from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

_SCALARS = {float: np.float64, int: np.int64, bool: np.bool_}


class Record:
    """Subclasses annotate their fields with a number type, another record, or `Annotated[list[Item], length]`."""

    @classmethod
    def zeros(cls, count: int) -> np.ndarray:
        """An array of blank records."""
        return np.zeros(count, _dtype(cls))  # type: ignore[arg-type]

    @classmethod
    def of(cls, **fields: Any) -> np.ndarray:
        """An array of one record. It is the cheapest thing to hand to a kernel."""
        records = cls.zeros(1)
        for name, value in fields.items():
            records[name] = value
        return records


def fields_of(records: np.ndarray, index: int = 0) -> Any:
    """One record of an array, with its fields as attributes, as a kernel sees it."""
    return records.view(np.recarray)[index]


@cache
def _dtype(kind: Any) -> np.dtype:
    if get_origin(kind) is Annotated:
        items, length = get_args(kind)
        return np.dtype((_dtype(get_args(items)[0]), length))
    if issubclass(kind, Record):
        fields = get_type_hints(kind, include_extras=True)
        return np.dtype([(name, _dtype(field)) for name, field in fields.items()], align=True)
    return np.dtype(_SCALARS.get(kind, kind))
