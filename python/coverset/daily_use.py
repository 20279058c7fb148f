"""Explaining a predictor's answers, and watching them over time."""

import json
from numbers import Integral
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
        self.labels_representative: bool | None = self._figures["labels_representative"]
        self.max_error: dict[str, Any] | None = self._figures["max_error"]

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
    *,
    audit: PathLike | pd.DataFrame | None = None,
    **options: Any,
) -> Monitoring:
    """Tests a log for shift and, given a table of ids and true labels, for low coverage.

    It stays valid however often it is run. `audit` is the labelled table that `coverset.audit`
    drew, and coverage is then measured on it alone. The options name the columns of `labels` or,
    without that, of `audit`.
    """
    check_keywords(options, fields_of(_native.ReadOptions()))
    are_for_audit = labels is None and audit is not None
    audited = data_of(log, labels=audit, **(options if are_for_audit else {})).read
    reading = data_of(log, labels=labels, **({} if are_for_audit else options)).read
    with Warned(threads_of(predictor.n_jobs)) as call:
        return Monitoring(*_native.monitor(call, predictor.predictor_, log, audited, reading))


def audit(
    predictor: ConformalEstimator,
    log: PathLike,
    sample: int = 200,
    *,
    output: PathLike | None = None,
    from_: Any = None,
    seed: int = 0,
    independent_groups: bool = False,
) -> pd.DataFrame:
    """A random sample of the logged patients, with about so many cases and an empty `label`.

    With `output`, it writes that .csv or adds to the audit that is there, and gives the rows that
    it added. `from_` has the cases' files, if the log does not name them.
    """
    if not isinstance(sample, Integral) or sample < 1:
        raise _native.OptionError(f"sample is {sample!r}; it must be a whole number from 1")
    files = None if from_ is None else data_of(from_)
    with Warned(threads_of(predictor.n_jobs)) as call:
        columns = _native.audit(
            call, predictor.predictor_, log, sample, seed, files, independent_groups, output or ""
        )
    return pd.DataFrame({column.name: column.cells for column in columns})
