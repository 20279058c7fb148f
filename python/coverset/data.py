"""Rows and what is known of them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coverset import _native
from coverset.account import Account
from coverset.options import PathLike, filled, name_of

COLUMNS = {
    "id": "ids",
    "label": "labels",
    "group": "groups",
    "source": "sources",
    "slide_id": "slide_ids",
}
TILE_COLUMNS = ["slide", "x", "y", "side"]
PROVENANCE = "_coverset.json"
"""Beside partitioned features: their encoder and tiling."""


def names_of(column: Any, name: str, rows: int | None = None) -> list[str]:
    if column is None:
        return []
    values = np.asarray(column)
    if values.ndim != 1 or len(values) != (len(values) or 1 if rows is None else rows):
        count = "row" if rows is None else f"of {rows} rows"
        raise _native.InputError(
            f"{name} has the shape {values.shape}; it must have one entry for each {count}"
        )
    return [name_of(value) for value in values.tolist()]


def floats_of(values: Any, name: str) -> NDArray[np.float32]:
    """The same memory, if that is float32 and row by row."""
    array = np.asarray(values.detach().float() if hasattr(values, "detach") else values)
    if array.ndim != 2 or array.dtype.kind == "c":
        raise _native.InputError(
            f"{name} is {array.dtype} of shape {array.shape}; it must be a 2-D array of reals"
        )
    return np.ascontiguousarray(array, np.float32)


class Dataset:
    """Features with their labels, groups and sources, and the encoder that made them."""

    def __init__(self, native: _native.Dataset) -> None:
        self.native = native

    @classmethod
    def of(cls, values: Any, content: str = "features", **columns: Any) -> "Dataset":
        """From arrays. The columns are `labels`, `groups`, `sources` and `ids`."""
        array = floats_of(values, "X")
        names = {key: names_of(column, key, len(array)) for key, column in columns.items()}
        native = _native.Dataset()
        filled(native.schema, origin="X", content=content, width=array.shape[1])
        filled(native.rows, values=array, **names)
        return cls(native)

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        rows, width = self.features.shape
        return f"<coverset.Dataset: {rows} rows of {width} {self.native.schema.content}>"

    def __getitem__(self, rows: Any) -> "Dataset":
        return Dataset(self.native.select(np.atleast_1d(np.arange(len(self))[rows]).tolist()))

    @property
    def features(self) -> NDArray[np.float32]:
        return self.native.rows.values

    @property
    def account(self) -> Account:
        """Of the whole input, also in a part of its rows."""
        return Account.of(self.native.schema.account)

    @property
    def blocks(self) -> list[int] | None:
        """The widths of the features' parts, to give to a classifier along with `features`."""
        return self.native.schema.blocks or None

    def _column(self, name: str) -> NDArray[np.str_] | None:
        texts = getattr(self.native.rows, name)
        return np.array(texts) if texts else None

    labels = property(lambda self: self._column("labels"))
    groups = property(lambda self: self._column("groups"))
    sources = property(lambda self: self._column("sources"))
    ids = property(lambda self: self._column("ids"))
    slide_ids = property(lambda self: self._column("slide_ids"))

    def save(self, path: PathLike) -> None:
        """As an .npz that the command reads."""
        self.native.save(path)

    def to_frame(self) -> pd.DataFrame:
        """Each row's features are one array, in the column `features`."""
        rows = self.native.rows
        columns = {key: texts for key, name in COLUMNS.items() if (texts := getattr(rows, name))}
        if tiles := rows.tiles:
            columns |= {key: [getattr(tile, key) for tile in tiles] for key in TILE_COLUMNS}
        return pd.DataFrame(columns | {self.native.schema.content: list(self.features)})

    @classmethod
    def from_frames(cls, frames: list[pd.DataFrame], provenance: str) -> "Dataset":
        """The reverse of `to_frame`, for parts that were embedded apart."""
        if not any(len(frame) for frame in frames):
            raise _native.InputError("there are no rows")
        frame = pd.concat([frame for frame in frames if len(frame)])
        columns = {name: frame.get(key) for key, name in COLUMNS.items()}
        data = cls.of(np.stack(list(frame["features"])), "features", **columns)
        filled(data.native.schema, provenance_json=provenance, tiled="slide" in frame)
        if "slide" in frame:
            places = frame[TILE_COLUMNS].to_dict("records")
            data.native.rows.tiles = [filled(_native.Tile(), **place) for place in places]
        return data

    @classmethod
    def from_folder(cls, folder: Path) -> "Dataset":
        """Of one that `coverset.dask.embed` wrote."""
        frames = [pd.read_parquet(part) for part in sorted(folder.glob("*.parquet"))]
        return cls.from_frames(frames, (folder / PROVENANCE).read_text())
