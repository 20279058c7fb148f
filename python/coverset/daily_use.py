"""Explaining a predictor's answers, and watching them over time."""

import json
from typing import Any

import pandas as pd

from coverset import _native
from coverset.estimator import ConformalEstimator
from coverset.inputs import data_of
from coverset.messages import Warned
from coverset.options import PathLike, check_keywords, fields_of, threads_of
from coverset.results import Reported


def explain(predictor: ConformalEstimator, X: Any, support: Any, **options: Any) -> pd.DataFrame:
    """For each row of X and each label in its set, the most similar rows of the support set.

    `support` is what `fit` was given: a path, a Dataset or (X, y). The options are `predict_all`'s.
    """
    if support is None:
        raise _native.OptionError("support is None; it must be what `fit` was given")
    return predictor.predict_all(X, explain=support, **options).similar


class Monitoring(Reported):
    """Its attributes are keys of `coverset monitor --json`."""

    def __init__(self, text: str, html: str) -> None:
        self._figures, self._html = json.loads(text), html
        self.alarm: bool = self._figures["alarm"]
        self.rows: int = self._figures["rows"]
        self.shift: dict[str, Any] | None = self._figures["shift"]
        self.mix: dict[str, Any] | None = self._figures["mix"]
        self.labelled: int = self._figures["labelled"]
        self.coverage: float | None = self._figures["coverage"]
        self.shortfalls: list[dict[str, Any]] = self._figures["shortfalls"]

    def __repr__(self) -> str:
        return f"<coverset.Monitoring: {self.rows} rows, {'ALARM' if self.alarm else 'no alarm'}>"

    def to_frame(self) -> pd.DataFrame:
        """Counts, and the evidence for a shift, in consecutive periods."""
        frame = pd.DataFrame(self._figures["periods"])
        return frame.assign(until=pd.to_datetime(frame["until"]))


def monitor(
    predictor: ConformalEstimator,
    log: PathLike,
    labels: PathLike | pd.DataFrame | None = None,
    **options: Any,
) -> Monitoring:
    """Tests a log for shift and, given a table of ids and true labels, for low coverage.

    It stays valid however often it is run. The options name that table's columns.
    """
    check_keywords(options, fields_of(_native.ReadOptions()))
    reading = data_of(log, labels=labels, **options).read
    with Warned(threads_of(predictor.n_jobs)) as call:
        return Monitoring(*_native.monitor(call, predictor.predictor_, log, reading))
