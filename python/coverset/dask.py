"""Predicting and embedding on a Dask cluster.

Each task is a pure function of its piece of the input, so Dask can repeat it on any worker.
"""

import copy
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
import dask.array
import dask.dataframe
import numpy as np
import pandas as pd

from coverset import _native
from coverset.data import PROVENANCE, Dataset, names_of
from coverset.estimator import ConformalEstimator
from coverset.frames import has_text
from coverset.inputs import Encoders, images_of, is_bare
from coverset.messages import Warned, warn
from coverset.options import PathLike

ROWS_A_TASK = 50_000


@dataclass
class Piece:
    """What a task sends back. `frame` is a path once it is written."""

    frame: Any
    notices: list[_native.Notice]
    for_alarms: Any = None
    schema: Any = None


def predict(
    predictor: ConformalEstimator,
    data: Any,
    output: PathLike | None = None,
    *,
    groups: Any = None,
    sources: Any = None,
    independent_groups: bool = False,
    **options: Any,
) -> Any:
    """For a Dask array, or whatever `predict_all` takes.

    It returns the DataFrame of `Prediction.to_frame`. With `output`, it writes that new folder of
    Parquet files, and returns a Dask DataFrame of it.
    """
    deployed = predictor._deployed(independent_groups=independent_groups)
    # One node of the graph, so that a worker fetches it once, and again only if it is lost.
    shared = dask.delayed(copy.copy(predictor), name=f"predictor-{uuid.uuid4()}", traverse=False)
    tasks: list[tuple[Any, ...]]
    # Other options, and a table's columns, are read for the whole and not block by block.
    by_block = is_bare(data) and not has_text(data) and options.keys() <= {"classes", "content"}
    if by_block and not predictor.summary_.options.per:
        tasks = [
            (_predict_block, shared, independent_groups, options, *x)
            for x in _blocks(data, groups, sources)
        ]
    else:
        with Warned(0) as call:
            whole = predictor._new_data(data, None, groups, sources, **options)
            tasks = [
                (_predict_piece, shared, independent_groups, piece)
                for piece in deployed.divide(call, whole)
            ]
    pieces = _run(tasks, output)
    with Warned(1) as call:
        deployed.conclude(call, [piece.for_alarms for piece in pieces])
    if output:
        return dask.dataframe.read_parquet(output)
    frames = [piece.frame for piece in pieces]
    return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)


def embed(
    images: Any, encoder: Encoders | None = None, output: PathLike | None = None, **options: Any
) -> Any:
    """As `coverset.embed`. With `output`, it writes that new folder of Parquet files, which
    `coverset.read` opens, and returns a Dask DataFrame of it."""
    with Warned(0) as call:
        divided = _native.divide(call, images_of(images, encoder=encoder, **options))
    pieces = _run([(_embed_piece, piece) for piece in divided], output)
    if output:
        return dask.dataframe.read_parquet(output)
    return Dataset.from_frames([piece.frame for piece in pieces], _provenance_of(pieces))


def _provenance_of(pieces: tuple[Piece, ...]) -> str:
    """Only a piece with DICOM or 16-bit images records their rules."""
    return str(
        max(pieces, key=lambda piece: piece.schema.encoder.pixel_rules).schema.provenance_json
    )


def _blocks(data: Any, groups: Any, sources: Any) -> Iterator[tuple[Any, ...]]:
    """Each block of whole rows, with its first row's index and its groups and sources."""
    if isinstance(data, dask.array.Array):
        array = (data.compute_chunk_sizes() if np.isnan(data.shape[0]) else data).rechunk({1: -1})
        sizes, blocks = array.chunks[0], array.to_delayed().ravel()
    else:
        rows = getattr(data, "iloc", data)
        blocks = [rows[at : at + ROWS_A_TASK] for at in range(0, len(data), ROWS_A_TASK)]
        sizes = tuple(len(block) for block in blocks)
    sources = [sources] * sum(sizes) if isinstance(sources, str) else sources
    columns = [names_of(groups, "groups", sum(sizes)), names_of(sources, "sources", sum(sizes))]
    for block, end, size in zip(blocks, np.cumsum(sizes), sizes, strict=True):
        if size > 0:
            own = (np.array(x[end - size : end]) if x else None for x in columns)
            yield block, int(end - size), *own


def _run(tasks: list[tuple[Any, ...]], output: PathLike | None) -> tuple[Piece, ...]:
    """The output appears whole or not at all."""
    if not tasks:
        raise _native.InputError("there are no rows")
    if output and os.path.lexists(output):
        raise FileExistsError(f"{output}: it already exists; give a new folder")
    folder = Path(f"{os.path.abspath(output)}.{uuid.uuid4().hex[:8]}.partial") if output else None
    if folder:
        folder.mkdir(0o700, parents=True)
    try:
        places = [folder and folder / f"part-{k:06}.parquet" for k in range(len(tasks))]
        work = (dask.delayed(_perform)(x, *task) for x, task in zip(places, tasks, strict=True))
        pieces: tuple[Piece, ...] = dask.compute(*work)
        if folder and output:
            if pieces[0].schema:
                (folder / PROVENANCE).touch(0o600)
                (folder / PROVENANCE).write_text(_provenance_of(pieces))
            folder.rename(output)
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)
    warn({notice.text: notice for piece in pieces for notice in piece.notices}.values())
    return pieces


def _perform(place: Path | None, work: Callable[..., Piece], *arguments: Any) -> Piece:
    piece = work(_native.Call(1), *arguments)
    # A slide with no tissue has no rows, and its columns would have no types.
    if place and len(piece.frame) > 0:
        temporary = place.with_name(f".{uuid.uuid4().hex}")
        temporary.touch(0o600)
        piece.frame.to_parquet(temporary, index=False)
        temporary.replace(place)
    if place:
        piece.frame = place
    return piece


def _predict_piece(
    call: _native.Call,
    predictor: ConformalEstimator,
    independent_groups: bool,
    piece: _native.Data,
    first: int = 0,
) -> Piece:
    deployed = predictor._deployed(independent_groups=independent_groups)
    answers = deployed.answer_piece(call, piece)
    answers.rows.first += first
    return Piece(pd.DataFrame(deployed.columns(answers)), call.notices, answers.for_alarms())


def _predict_block(
    call: _native.Call,
    predictor: ConformalEstimator,
    independent_groups: bool,
    options: dict[str, Any],
    rows: Any,
    first: int,
    *columns: Any,
) -> Piece:
    try:
        data = predictor._new_data(rows, None, *columns, **options)
        return _predict_piece(call, predictor, independent_groups, data, first)
    except _native.InputError as error:
        raise _native.InputError(f"in the rows from {first} on: {error}") from None


def _embed_piece(call: _native.Call, piece: _native.Data) -> Piece:
    native = _native.embed(call, piece, 0, 0, "")
    return Piece(Dataset(native).to_frame(), call.notices, schema=native.schema)
