"""Measuring a predictor, and comparing methods."""

import json
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from coverset import _native
from coverset.account import Account
from coverset.estimator import ConformalEstimator, labels_named
from coverset.frames import subgroups_of
from coverset.inputs import READING_KEYWORDS, data_of
from coverset.messages import Warned
from coverset.options import (
    AlphaLike,
    OutcomeLike,
    as_list,
    check_keywords,
    fields_of,
    filled,
    outcomes_of,
    prevalence_of,
    take_own,
    threads_of,
)
from coverset.results import Reported


def with_ends(figures: dict[str, Any]) -> dict[str, float]:
    """Each interval as two numbers."""
    flat = {}
    for name, value in figures.items():
        if isinstance(value, dict):
            continue
        if name.endswith("_interval"):
            stem = name.removesuffix("_interval")
            flat[f"{stem}_low"], flat[f"{stem}_high"] = (
                math.nan if end is None else end for end in value or (None, None)
            )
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
        self.statement: str = figures["statement"]
        self.auroc: float | None = figures["auroc"]
        self.auroc_interval: tuple[float, float] = tuple(figures["auroc_interval"])
        self.unknown_label_rows: int = figures["unknown_label_rows"]
        self.unknown_label_answered_rate: float | None = figures["unknown_label_answered_rate"]

    @property
    def confusion(self) -> pd.DataFrame:
        """Rows by their true label and their decision, which may be "review"."""
        counts = pd.DataFrame.from_dict(self._figures.get("confusion") or {}, orient="index")
        return counts.fillna(0).astype(int).rename_axis(index="label", columns="decision")

    @property
    def subgroups(self) -> dict[str, dict[str, Any]]:
        """For each column of `by` and each of its values, the figures as the JSON has them."""
        return dict(self._figures.get("subgroups", {}))

    def __repr__(self) -> str:
        return f"<coverset.Evaluation: coverage {self.coverage:.3f}, size {self.size:.2f}>"

    def to_frame(self, by: str = "class") -> pd.DataFrame:
        """Coverage, its 95% interval and the mean set size, by "class", "source" or "size".
        By "outcome" or "finding", it has their sensitivity and the like, and by "subgroup" the
        overall figures of each."""
        if by not in (kinds := ("class", "source", "size", "outcome", "finding", "subgroup")):
            nearest = _native.suggestion(str(by), kinds)
            raise _native.OptionError(
                f"by is {by!r}; it must be one of {', '.join(kinds)}.{nearest}"
            )
        if by == "subgroup":
            places = [(name, value) for name, own in self.subgroups.items() for value in own]
            figures = [with_ends(self.subgroups[name][value]) for name, value in places]
            frame = pd.DataFrame(
                figures, pd.MultiIndex.from_tuples(places, names=["column", "value"])
            )
            return frame.drop(columns=["prevalence", "confusion"], errors="ignore")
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
    by: Any = None,
    intended_use: str = "",
    **options: Any,
) -> Evaluation:
    """Coverage, set size and decisions on labelled rows. Those that are in the support set, or
    share a group with it, are left out.

    `by` names columns of X or of `labels`, or is a DataFrame or dict of such columns. Each of their
    values gets every figure.
    """
    deployed = predictor._deployed(alpha, None, independent_groups)
    with Warned(threads_of(predictor.n_jobs)) as call:
        deployed = predictor._explained(deployed, call, explain, options.get("add_features"))
        y = predictor._with_finding_names(y)
        data = predictor._new_data(X, y, groups, sources, **options)
        names, data.given.subgroups = subgroups_of(by)
        measured = deployed.evaluate(call, data, prevalence_of(prevalence), names, intended_use)
        return Evaluation(
            *measured,
            labels_named(
                predictor.summary_.findings or predictor.summary_.classes, predictor.classes_
            ),
        )


class Comparison(Reported):
    def __init__(
        self, runs: list[Any], results: list[list[Any]], differences: list[Any], html: str
    ) -> None:
        self._runs, self._html = runs, html
        self._results = [x | {"data": k} for k, own in enumerate(results) for x in own]
        self.differences = pd.DataFrame(differences)
        """With `against`: its figures less those of X, with their 95% intervals."""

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
    against: Any = None,
    outcome: OutcomeLike | None = None,
    methods: Any = None,
    shots: Any = None,
    alpha: Any = None,
    score: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Comparison:
    """Methods over repeated draws. `test` is a Dataset or a path. `against` has other features of
    the same images, and is read as X is.

    The other options are the command's, such as `seeds=50` or `protocol="fca"`.
    """
    methods = methods.split(",") if isinstance(methods, str) else methods
    lists = {"methods": methods, "shots": shots, "alphas": alpha, "scores": score}
    how = take_own(_native.CompareOptions(), options)
    check_keywords(options, READING_KEYWORDS + fields_of(how))
    filled(how, **{key: as_list(value) for key, value in lists.items()})
    how.outcomes = outcomes_of(outcome)
    if against is not None and test is not None:
        raise _native.OptionError(
            "`test` has the features of X alone, so leave out it or `against`"
        )
    data = [data_of(x, y, groups, sources, **options) for x in (X, against) if x is not None]
    tests = [] if test is None else [data_of(test, **options)]
    with Warned(threads_of(n_jobs)) as call:
        comparison = Comparison(*_native.compare(call, data, tests, how))
    if against is not None and comparison.differences.empty:
        raise _native.InputError("`against` does not have the ids, labels and groups of X")
    return comparison
