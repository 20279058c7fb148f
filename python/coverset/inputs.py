"""From whatever a caller gives to the library's `Data`, and from that to a `Dataset`."""

import os
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coverset import _native
from coverset.data import PROVENANCE, Dataset, floats_of, names_of
from coverset.frames import column_names, has_text, label_table_of, view_frame
from coverset.messages import Warned
from coverset.options import (
    PathLike,
    as_list,
    check_keywords,
    fields_of,
    filled,
    name_of,
    threads_of,
)
from coverset.pixels import images_in, pixels_of

Encoders = PathLike | Iterable[PathLike]

# An environment need not be activated for its own helpers to be found.
_native.find_helpers_in(sysconfig.get_path("scripts"))


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_stored(X: Any) -> bool:
    return isinstance(X, Dataset) or is_path(X)


def _lists_paths(X: Any) -> bool:
    if not isinstance(X, list | tuple) and getattr(X, "ndim", 0) != 1:
        return False
    return len(X) > 0 and is_path(next(iter(X)))


def is_bare(X: Any) -> bool:
    """Whether it is an array or a DataFrame, with a row for each image."""
    if getattr(X, "ndim", 0) == 2:
        return True
    return not (is_stored(X) or isinstance(X, Iterator) or _lists_paths(X) or images_in(X))


def is_several(X: Any) -> bool:
    """Whether it is a list of inputs, and not one of rows or of images' files."""

    def is_input(one: Any) -> bool:
        if is_path(one):
            return Path(one).is_dir() or _native.holds_rows(one)
        is_rows_and_labels = isinstance(one, tuple) and len(one) > 1 and not np.isscalar(one[0])
        return is_rows_and_labels or isinstance(one, Dataset | pd.DataFrame)

    return isinstance(X, list) and len(X) > 0 and is_input(X[0])


def inputs_in(given: Any) -> list[tuple[Any, Any, Any, Any]]:
    """X, y, groups and sources, of an input or of each in a list. Each is X or a tuple of those."""
    inputs = [
        one if isinstance(one, tuple) else (one,)
        for one in (given if is_several(given) else [given])
    ]
    return [(*one, None, None, None)[:4] for one in inputs]


def is_matrix(y: Any) -> bool:
    """Whether labels are rows x findings."""
    shape = () if has_text(y) else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def _input_of(X: Any) -> Any:
    if is_path(X) and Path(X, PROVENANCE).is_file():
        X = Dataset.from_folder(Path(X))
    if is_stored(X):
        return X.native if isinstance(X, Dataset) else Path(X)
    X = list(X) if isinstance(X, Iterator | pd.Series) else X
    if images := images_in(X):
        return [pixels_of(image, number) for number, image in enumerate(images)]
    return [Path(path) for path in X]


_EMPTY = _native.Data()
_INTERNAL = {"input", "given", "read", "images", "view", "is_piece", "keep_encoder", "label_table"}
_INTERNAL |= {"subgroups"}
READING_KEYWORDS = [
    *sorted(set(fields_of(_EMPTY, _EMPTY.read, _EMPTY.images, _EMPTY.given)) - _INTERNAL),
    "encoder",
]


def _set_options(data: _native.Data, options: dict[str, Any]) -> None:
    check_keywords(options, READING_KEYWORDS)
    for name, value in options.items():
        if value is None:
            continue
        if name == "encoder":
            name, value = "encoders", [os.fspath(x) for x in as_list(value) or ()]
        elif name == "labels" and isinstance(value, pd.DataFrame):
            name, value = "label_table", label_table_of(value)
        elif name == "classes":
            value = [name_of(label) for label in np.asarray(value).tolist()]
        elif name == "frame":
            value = str(value)
        elif isinstance(getattr(_EMPTY.read, name, None), list):
            value = as_list(value)
        homes = [home for home in (data.read, data.images, data.given) if hasattr(home, name)]
        filled(homes[0] if homes else data, **{name: value})


def data_of(
    X: Any, y: Any = None, groups: Any = None, sources: Any = None, **options: Any
) -> _native.Data:
    """The options are the command's, and the fields of `_native.Given`."""
    data = _native.Data()
    rows = None
    if not is_bare(X):
        data.input, data.keep_encoder = _input_of(X), True
    elif isinstance(X, pd.DataFrame):
        names_columns = any(name.endswith("_column") for name in options)
        view_frame(data, X, y is not None and not has_text(X) and not names_columns)
        rows = len(X)
    else:
        data.view(values := floats_of(X, "X"), column_names(X) if hasattr(X, "columns") else ())
        rows = len(values)
    if y is not None:
        _set_labels(data, y, rows, options)
    if groups is not None:
        data.given.groups = names_of(groups, "groups", rows)
    if isinstance(sources, str):
        data.given.source = sources
    elif sources is not None:
        data.given.sources = names_of(sources, "sources", rows)
    if options:
        for name in options.keys() & {"slide_ids", "ids"}:
            setattr(data.given, name, names_of(options.pop(name), name, rows))
        _set_options(data, options)
    return data


def is_label_table(y: Any) -> bool:
    return is_path(y) or (has_text(y) and y.shape[1] > 1)


def _set_labels(data: _native.Data, y: Any, rows: int | None, options: dict[str, Any]) -> None:
    if is_label_table(y):
        if options.get("labels") is not None:
            raise _native.OptionError("`y` and `labels` are both a table of labels; give one")
        options["labels"] = y
    elif is_matrix(y):
        marks, classes = floats_of(y, "y"), options.get("classes")
        names = column_names(y) or [
            *map(name_of, range(marks.shape[1]) if classes is None else classes)
        ]
        data.given.finding_names = names
        data.given.labels = _native.findings_texts(marks, names)
    else:
        data.given.labels = names_of(y, "labels", rows)


def read(path: PathLike | pd.DataFrame, **options: Any) -> Dataset:
    """Any stored values that the command reads, or a folder from `coverset.dask.embed`.

    The options are the command's, such as `group_by="folder"` or `labels="labels.npy"`.
    """
    with Warned(0) as call:
        return Dataset(_native.read(call, data_of(path, **options)))


def images_of(images: Any, **options: Any) -> _native.Data:
    """Here an array of two dimensions is one grey image, and any collection may hold paths."""
    if isinstance(images, np.ndarray) and images.ndim == 2:
        images = [images]
    is_list = is_bare(images) and not isinstance(images, pd.DataFrame)
    return data_of(iter(images) if is_list else images, **options)


def embed(
    images: Any,
    encoder: Encoders | None = None,
    *,
    output: PathLike | None = None,
    augment: int = 0,
    seed: int = 0,
    n_jobs: int | None = None,
    **options: Any,
) -> Dataset:
    """Encodes a folder, a manifest, files or images in memory, with one encoder or a list.

    With `output`, it also writes that .npz, and encodes only what is new or changed. The options
    are the command's, such as `views=4`, `prompts="prompts.csv"` or `mpp=0.5`.
    """
    data = images_of(images, encoder=encoder, **options)
    with Warned(threads_of(n_jobs)) as call:
        return Dataset(_native.embed(call, data, augment, seed, output or ""))
