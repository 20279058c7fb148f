"""Measuring a predictor, and comparing methods."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from coverset import _native
from coverset.account import Account
from coverset.estimator import ConformalEstimator, labels_named
from coverset.inputs import READING_KEYWORDS, data_of
from coverset.messages import Warned
from coverset.options import (
    AlphaLike,
    as_list,
    check_keywords,
    fields_of,
    filled,
    prevalence_of,
    take_own,
    threads_of,
)
from coverset.results import Reported


def with_ends(figures: dict[str, Any]) -> dict[str, float]:
    """Each interval as two numbers."""
    flat = {}
    for name, value in figures.items():
        if isinstance(value, list):
            stem = name.removesuffix("_interval")
            flat[f"{stem}_low"], flat[f"{stem}_high"] = value
        else:
            flat[name] = math.nan if value is None else value
    return flat


class Evaluation(Reported):
    def __init__(
        self,
        text: str,
        shift: _native.Shift | None,
        html: str,
        account: _native.Account,
        classes: Any,
    ) -> None:
        self.account = Account.of(account)
        self._figures = figures = json.loads(text)
        self._html, self._classes, self.shift = html, classes, shift
        self.coverage: float = figures["coverage"]
        self.interval: tuple[float, float] = tuple(figures["coverage_interval"])
        self.size: float = figures["size"]
        self.coverage_by_group: float = figures["coverage_by_group"]
        self.ccv: float = figures["ccv"]
        self.balanced_accuracy: float | None = figures["balanced_accuracy"]
        self.falls_short = bool(figures["shortfalls"] or figures["excess_error"])
        self.review_rate: float = figures["review_rate"]
        self.answer_error: float | None = figures["answer_error"]
        self.support_rows_left_out: int = figures["support_rows_left_out"]
        self.near_copies_left_out: int = figures["near_copies_left_out"]
        self.support_group_rows_left_out: int = figures["support_group_rows_left_out"]

    def __repr__(self) -> str:
        return f"<coverset.Evaluation: coverage {self.coverage:.3f}, size {self.size:.2f}>"

    def to_frame(self, by: str = "class") -> pd.DataFrame:
        """Coverage, its 95% interval and the mean set size, by "class", "source" or "size".
        By "outcome" or "finding", it has their sensitivity and the like."""
        if by not in (kinds := ("class", "source", "size", "outcome", "finding")):
            nearest = _native.suggestion(str(by), kinds)
            raise _native.OptionError(
                f"by is {by!r}; it must be one of {', '.join(kinds)}.{nearest}"
            )
        parts = self._figures.get(f"by_{by}", {})
        if by in ("outcome", "finding"):
            return pd.DataFrame(map(with_ends, parts.values()), pd.Index(parts, name=by))
        keys = self._classes if by == "class" else [int(x) if by == "size" else x for x in parts]
        rows = [
            (x["rows"], x["groups"], x["coverage"], *x["coverage_interval"], x["size"])
            for x in parts.values()
        ]
        names = ["rows", "groups", "coverage", "low", "high", "size"]
        return pd.DataFrame(rows, pd.Index(keys, name=by), names)


def evaluate(
    predictor: ConformalEstimator,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    sources: Any = None,
    alpha: AlphaLike | None = None,
    independent_groups: bool = False,
    prevalence: str | Mapping[Any, float] | None = None,
    explain: Any = None,
    **options: Any,
) -> Evaluation:
    """Coverage, set size and decisions on labelled rows. Those that are in the support set, or
    share a group with it, are left out."""
    deployed = predictor._deployed(alpha)
    with Warned(threads_of(predictor.n_jobs)) as call:
        deployed = predictor._explained(deployed, call, explain)
        y = predictor._with_finding_names(y)
        data = predictor._new_data(X, y, groups, sources, **options)
        measured = deployed.evaluate(call, data, independent_groups, prevalence_of(prevalence))
        return Evaluation(
            *measured,
            labels_named(
                predictor.summary_.findings or predictor.summary_.classes, predictor.classes_
            ),
        )


class Comparison(Reported):
    def __init__(self, runs: list[Any], results: list[Any], html: str) -> None:
        self._runs, self._results, self._html = runs, results, html

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def to_frame(self, runs: bool = False) -> pd.DataFrame:
        """Means and standard errors for each setting or, with `runs`, a row for each draw."""
        return pd.DataFrame(self._runs if runs else self._results)


def compare(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    sources: Any = None,
    test: Any = None,
    methods: Any = None,
    shots: Any = None,
    alpha: Any = None,
    score: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Comparison:
    """Methods over repeated draws. `test` is a Dataset or a path.

    The other options are the command's, such as `seeds=50` or `protocol="fca"`.
    """
    methods = methods.split(",") if isinstance(methods, str) else methods
    lists = {"methods": methods, "shots": shots, "alphas": alpha, "scores": score}
    how = take_own(_native.CompareOptions(), options)
    check_keywords(options, READING_KEYWORDS + fields_of(how))
    filled(how, **{key: as_list(value) for key, value in lists.items()})
    data = data_of(X, y, groups, sources, **options)
    tests = [] if test is None else [data_of(test, **options)]
    with Warned(threads_of(n_jobs)) as call:
        return Comparison(*_native.compare(call, data, tests, how))
