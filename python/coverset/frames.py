"""A DataFrame, as the named columns that the library reads as it would a file's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coverset import _native
from coverset.data import floats_of
from coverset.options import as_list, filled, name_of

EXACT_IN_FLOAT32 = 2**24


def column_names(X: Any) -> list[str]:
    """None, unless it is a table whose columns are more than counted."""
    columns = list(getattr(X, "columns", ()))
    return [] if columns == list(range(len(columns))) else [name_of(name) for name in columns]


def has_text(X: Any) -> bool:
    """Whether it is a DataFrame that is not all numbers."""
    if not isinstance(X, pd.DataFrame):
        return False
    return any(kind.kind not in "biufc" for kind in set(X.infer_objects().dtypes))


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple | np.ndarray)


def _text_of(cell: Any) -> str:
    return ("|".join(map(name_of, cell)) or "(none)") if _is_list(cell) else name_of(cell)


def _named(name: Any, cells: Any) -> _native.NamedColumn:
    texts = [_text_of(cell) for cell in cells.tolist()]
    return filled(_native.NamedColumn(), name=name_of(name), cells=texts)


def _indexes_of(frame: pd.DataFrame) -> list[_native.NamedColumn]:
    """Row numbers are no ids if they are only 0, 1, 2..., or if frames were stacked."""
    index = frame.index
    are_numbers = index.name is None and index.dtype.kind in "iu"
    if are_numbers and (not index.is_unique or index.equals(pd.RangeIndex(len(index)))):
        return []
    levels = (index.get_level_values(k) for k in range(index.nlevels))
    return [_named(x.name, x) for x in levels if x.name not in frame.columns]


def label_table_of(frame: pd.DataFrame) -> list[_native.NamedColumn]:
    columns = [_named(name, cells) for name, cells in frame.items()]
    for index in _indexes_of(frame):
        if index.name or "id" not in frame.columns:
            columns.append(filled(index, name=index.name or "id"))
    return columns


def subgroups_of(by: Any) -> tuple[list[str], list[_native.NamedColumn]]:
    """The names of the columns, and the columns themselves if those are what is given."""
    if isinstance(by, pd.Series):
        by = {by.name or "subgroup": by}
    if isinstance(by, Mapping | pd.DataFrame):
        columns = [_named(name, pd.Series(list(cells))) for name, cells in by.items()]
        return [column.name for column in columns], columns
    return [name_of(name) for name in as_list(by) or ()], []


def _as_numbers(name: Any, cells: "pd.Series[Any]") -> pd.DataFrame | None:
    """A column of vectors, with a column for each of their places."""
    if not len(cells) or not _is_list(first := cells.iloc[0]):
        return None
    if not len(first) or np.asarray(first).dtype.kind not in "iuf":
        return None
    return pd.DataFrame(floats_of(np.stack(list(cells)), name)).add_prefix(f"{name}_")


def view_frame(data: _native.Data, frame: pd.DataFrame, is_matrix: bool) -> None:
    """If it `is_matrix`, none of its columns is an id that float32 would round."""
    texts, indexes = [], _indexes_of(frame)
    if has_text(frame):
        frame = frame.infer_objects().reset_index(drop=True)
        numeric = np.array([kind.kind in "iuf" for kind in frame.dtypes])
        numbers = [frame.loc[:, numeric]]
        for name, cells in frame.loc[:, ~numeric].items():
            vectors = _as_numbers(name, cells)
            texts.append(_named(name, cells)) if vectors is None else numbers.append(vectors)
        frame = pd.concat(numbers, axis=1)
    values = floats_of(frame.to_numpy(np.float32, na_value=np.nan), "X")
    large = () if is_matrix else np.flatnonzero((np.abs(values) >= EXACT_IN_FLOAT32).any(0))
    ids = [k for k in large if (frame.iloc[:, k].dropna() % 1 == 0).all()]
    texts += [_named(frame.columns[k], frame.iloc[:, k]) for k in ids]
    names = [name_of(name) for name in frame.columns] if texts else column_names(frame)
    if ids:
        values, names = np.delete(values, ids, 1), np.delete(names, ids).tolist()
    index = indexes[0] if len(indexes) == 1 else None
    data.view(np.ascontiguousarray(values), names, texts if index else texts + indexes, index)
