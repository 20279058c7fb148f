"""What the estimators share once they are fitted."""

import os
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score

from coverset import _native
from coverset.frames import column_names, has_text
from coverset.inputs import inputs_in, is_bare
from coverset.messages import Warned, warn
from coverset.options import (
    AlphaLike,
    OutcomeLike,
    PathLike,
    alpha_of,
    as_list,
    filled,
    name_of,
    outcomes_of,
    threads_of,
)
from coverset.pickling import loaded_from, saved_bytes
from coverset.results import Page, Prediction
from coverset.routing import refuse_dropped_groups, refuse_scoring_of_classes


def labels_named(names: list[str], known: Any = ()) -> NDArray[Any]:
    """The known labels with those names. Others are integers if all are written as such."""
    labels = {name_of(label): label for label in np.asarray(known).tolist()}
    if labels.keys() >= set(names):
        return np.array([labels[name] for name in names], np.asarray(known).dtype)
    integers = all(name.lstrip("-").isdecimal() and str(int(name)) == name for name in names)
    return np.array([int(name) for name in names] if integers else names)


class ConformalEstimator(ClassifierMixin, BaseEstimator):
    alpha: AlphaLike
    guarantee: str
    conformity_score: str | None
    count: str
    ordered: Any
    randomised: bool
    smooth: bool
    never_empty: bool
    random_state: int
    n_jobs: int | None
    # A pickle of version 0.4 has none of these.
    outcome: OutcomeLike | None = None
    confidence: float | None = None
    max_error: float | None = None
    random_sample: bool = False
    per: str | None = None
    pool: str = "mean"
    plain_sets: bool = False
    independent_groups: bool = False
    all_findings: bool = False
    as_one: Any = None
    cannot_tell: str | None = None
    # It holds the support set, which need not be encoded again while it stays the same.
    _last_explained: _native.Deployment | None = None

    # Under scikit-learn's metadata routing, these arrive without being asked for.
    __metadata_request__fit: ClassVar = {"groups": True, "sources": True}
    __metadata_request__predict: ClassVar = {"sources": True}
    __metadata_request__predict_proba: ClassVar = {"sources": True}
    __metadata_request__score: ClassVar = {"sources": True}

    def __sklearn_clone__(self) -> Self:
        refuse_dropped_groups()
        if self.outcome:
            refuse_scoring_of_classes()
        return self._unfitted()

    def _unfitted(self) -> Self:
        return cast(Self, super().__sklearn_clone__())

    def _new_data(self, X: Any, *columns: Any, **options: Any) -> _native.Data:
        """The rows, as the predictor takes them. `columns` are the labels, groups and sources."""
        raise NotImplementedError

    def _fit_options(self, **more: Any) -> _native.FitOptions:
        return filled(
            _native.FitOptions(),
            alpha=alpha_of(self.alpha),
            guarantee=self.guarantee,
            score=self.conformity_score,
            count=self.count,
            ordered=[name_of(x) for x in as_list(self.ordered) or ()],
            outcomes=outcomes_of(self.outcome),
            all_findings=self.all_findings,
            as_one=[name_of(x) for x in as_list(self.as_one) or ()],
            cannot_tell=self.cannot_tell,
            confidence=self.confidence,
            max_error=self.max_error,
            random_sample=self.random_sample,
            per=self.per,
            pool=self.pool,
            randomised=self.randomised,
            seed=self.random_state,
            **more,
        )

    def _with_finding_names(self, y: Any) -> Any:
        """A matrix of labels whose columns have no names is in the order of `classes_`."""
        findings = self.summary_.findings
        if findings and not column_names(y) and np.shape(y)[1:] == (len(findings),):
            return pd.DataFrame(np.asarray(y), columns=findings)
        return y

    def _forget(self, name: str) -> None:
        if name in vars(self):
            delattr(self, name)

    def _adopt(self, predictor: _native.Predictor, labels: Any = ()) -> Self:
        self._predictor = predictor
        self._last: dict[str, _native.Deployment] = {}
        self._forget("_last_explained")
        self.classes_ = labels_named(predictor.summary.labels, labels)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_predictor")

    @property
    def predictor_(self) -> _native.Predictor:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self._predictor

    @property
    def summary_(self) -> _native.Summary:
        """What it was fitted on, and what it guarantees."""
        return self.predictor_.summary

    @property
    def suspects_(self) -> pd.DataFrame:
        """Rows of the last `fit` whose label seems wrong. Check them against the records."""
        rows = [
            (x.row, *self.classes_[[x.label, x.likelier]], x.probability, x.likelier_probability)
            for x in self.predictor_.suspects
        ]
        names = ["row", "label", "likelier_label", "probability", "likelier_probability"]
        return pd.DataFrame(rows, columns=names)

    def model_card(self, intended_use: str = "") -> Page:
        """What it is, promises and was fitted on. It holds no patient data."""
        return Page(self.summary_.card(intended_use))

    def _deployed(
        self,
        alpha: AlphaLike | None = None,
        log: PathLike | None = None,
        independent_groups: bool = False,
    ) -> _native.Deployment:
        """The predictor with today's parameters, which need no new fit. The last one is kept."""
        predictor = self.predictor_
        how = (
            bool(self.plain_sets),
            bool(self.never_empty),
            bool(self.smooth),
            self.random_state or 0,
            "" if log is None else os.path.abspath(log),
            bool(independent_groups),
        )
        key = repr((alpha, self.alpha, how))
        if (deployed := self._last.get(key)) is None:
            rates = alpha_of(self.alpha) if alpha is None else alpha_of(alpha, self.alpha)
            self._last.clear()
            deployed = self._last[key] = _native.Deployment(predictor, rates, *how)
        return deployed

    def _explained(
        self,
        deployed: _native.Deployment,
        call: _native.Call,
        support: Any,
        add_features: Any = None,
    ) -> _native.Deployment:
        """`support` is what `fit` was given: X alone, a tuple of X, y and any groups, or a list."""
        if support is None:
            return deployed
        inputs = [
            self._new_data(
                X, self._with_finding_names(y), groups, sources, add_features=add_features
            )
            for X, y, groups, sources in inputs_in(support)
        ]
        explained = deployed.explained_again(call, inputs, self._last_explained or deployed)
        self._last_explained = explained
        return explained

    def predict_all(
        self,
        X: Any,
        alpha: AlphaLike | None = None,
        *,
        groups: Any = None,
        sources: Any = None,
        explain: Any = None,
        log: PathLike | None = None,
        independent_groups: bool = False,
        **options: Any,
    ) -> Prediction:
        """Sets, p-values and flags together. It converts to a DataFrame, and shows as a report.

        X is whatever `fit` takes. The options are those of `coverset predict` for reading it.
        `explain` is the support set, as a path, a Dataset or (X, y), and fills `similar`. `log` is
        a file to which the answers are appended, for `coverset.monitor`.
        """
        deployed = self._deployed(alpha, log, independent_groups)
        with Warned(threads_of(self.n_jobs)) as call:
            deployed = self._explained(deployed, call, explain, options.get("add_features"))
            data = self._new_data(X, None, groups, sources, **options)
            return Prediction(deployed, deployed.answer(call, data), self.classes_)

    def predict_set(
        self, X: Any, alpha: AlphaLike | None = None, **options: Any
    ) -> NDArray[np.bool_]:
        """Rows x classes: whether each label is in the set. It takes what `predict_all` does."""
        return self.predict_all(X, alpha, **options).sets

    def predict_p(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """Rows x classes. A plain set is the labels whose p-value is above alpha."""
        return self.predict_all(X, **options).p_values

    def predict_decision(
        self, X: Any, alpha: AlphaLike | None = None, **options: Any
    ) -> NDArray[np.object_]:
        """For each row, the one label or outcome that is left, or "review"."""
        return self.predict_all(X, alpha, **options).decisions

    def _guess(self, X: Any, sources: Any, options: dict[str, Any]) -> _native.Prediction:
        """With no flag to mark it, a row that cannot be read is an error."""
        deployed, call = self._deployed(), _native.Call(threads_of(self.n_jobs))
        if self.outcome:
            refuse_scoring_of_classes(self.classes_)
        # The source decides only the set, and scikit-learn's scorers have no way to give it.
        if sources is None and is_bare(X) and not has_text(X) and self.summary_.sources_only_rank:
            options = {"source": "any"} | options
        answers = deployed.answer_piece(
            call, self._new_data(X, None, options.pop("groups", None), sources, **options)
        )
        warn(x for x in call.notices if x.code not in ("caution", "unreadable"))
        if problems := [x.text for x in call.notices if x.code == "unreadable"]:
            raise _native.InputError("\n".join(problems))
        return answers.prediction

    def predict_proba(self, X: Any, *, sources: Any = None, **options: Any) -> NDArray[np.float32]:
        """These carry no guarantee."""
        return self._guess(X, sources, options).probabilities

    def predict(self, X: Any, *, sources: Any = None, **options: Any) -> NDArray[Any]:
        """The likeliest label or, as rows x findings, the likely ones. It has no guarantee."""
        guess = self._guess(X, sources, options)
        if self.summary_.findings:
            return guess.probabilities > 0.5
        return np.asarray(self.classes_[guess.best])

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, sources: Any = None) -> float:
        """The accuracy of `predict`. With outcomes, a class in `y` stands for its outcome."""
        if per := self.summary_.options.per:
            raise ValueError(f"An answer is for a whole {per}, so use `coverset.evaluate`.")
        if self.summary_.findings:
            named = self._with_finding_names(y).rename(columns=name_of)
            y = named[self.summary_.findings].to_numpy() == 1
        elif of_class := self.summary_.outcome_of_class:
            outcomes = dict(zip(self.summary_.classes, self.classes_[of_class], strict=True))
            y = [outcomes.get(name_of(label), label) for label in np.asarray(y).tolist()]
        return float(
            accuracy_score(y, self.predict(X, sources=sources), sample_weight=sample_weight)
        )

    def save(self, path: PathLike) -> None:
        """As the command's file, with the alpha that it was fitted with."""
        self.predictor_.save(path)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        state.pop("_last", None)
        state.pop("_last_explained", None)
        if "_predictor" in state:
            state["_predictor"] = saved_bytes(state["_predictor"].save)[0]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_predictor" in state:
            self._predictor = loaded_from([state["_predictor"]], _native.Predictor.load)
            self._last = {}
