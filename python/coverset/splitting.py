"""Dividing rows by patient, or drawing some to label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coverset import _native
from coverset.account import Account
from coverset.data import COLUMNS
from coverset.inputs import data_of
from coverset.messages import Warned
from coverset.options import PathLike, filled, threads_of


def split(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    sources: Any = None,
    parts: str | Mapping[str, float] | None = None,
    sample: int | None = None,
    output: PathLike | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A table with a row for each of X's, whose column `part` is "support" or "test".

    X is whatever `fit` takes. `parts` gives other names and shares, as in {"a": 0.7, "b": 0.3}.
    With `sample`, or with no labels, `part` is "to-label" for a random sample and otherwise empty.
    With `output`, it also writes the files of `coverset split` in that folder.
    """
    how = filled(_native.SplitOptions(), sample=sample, seed=seed)
    if isinstance(parts, str):
        how.parts = how.parse_parts(parts)
    elif parts is not None:
        how.parts = [filled(_native.SplitPart(), name=k, share=v) for k, v in parts.items()]
    data = data_of(X, y, groups, sources, **options)
    with Warned(threads_of(n_jobs)) as call:
        result = _native.split(call, data, how, output or "")
    names = np.full(len(result.rows.labels), "", object)
    for part in result.parts:
        names[part.rows] = part.name
    columns = {key: getattr(result.rows, name) for key, name in COLUMNS.items()}
    columns["path"] = [str(path) for path in result.paths if path.name]
    table = pd.DataFrame({key: cells for key, cells in columns.items() if cells} | {"part": names})
    table.attrs["account"] = Account.of(result.account)
    return table
