"""Prediction sets from any fitted scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from coverset import _native
from coverset.account import Account
from coverset.data import floats_of
from coverset.estimator import ConformalEstimator
from coverset.frames import column_names
from coverset.inputs import data_of, is_matrix, is_stored
from coverset.messages import Warned
from coverset.options import AlphaLike, OutcomeLike, name_of, threads_of


class ConformalWrapper(ConformalEstimator):
    """Split conformal prediction over a classifier's own probabilities, or its decision function.

    `fit` only calibrates. Its rows, and their patients, must be new to the classifier; coverset
    cannot check that.
    """

    _outputs: slice | list[int] = slice(None)  # All but the one for "No Finding".

    def __init__(
        self,
        estimator: Any,
        guarantee: str = "class",
        alpha: AlphaLike = 0.1,
        *,
        conformity_score: str | None = None,
        count: str = "groups",
        ordered: Any = None,
        outcome: OutcomeLike | None = None,
        confidence: float | None = None,
        max_error: float | None = None,
        random_sample: bool = False,
        per: str | None = None,
        pool: str = "mean",
        all_findings: bool = False,
        as_one: Any = None,
        cannot_tell: str | None = None,
        randomised: bool = True,
        smooth: bool = False,
        plain_sets: bool = False,
        never_empty: bool = False,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.guarantee = guarantee
        self.alpha = alpha
        self.conformity_score = conformity_score
        self.count = count
        self.ordered = ordered
        self.outcome = outcome
        self.confidence = confidence
        self.max_error = max_error
        self.random_sample = random_sample
        self.per = per
        self.pool = pool
        self.all_findings = all_findings
        self.as_one = as_one
        self.cannot_tell = cannot_tell
        self.randomised = randomised
        self.smooth = smooth
        self.plain_sets = plain_sets
        self.never_empty = never_empty
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _unfitted(self) -> Self:
        """The classifier stays fitted."""
        return type(self)(**self.get_params(deep=False))

    def _values(self, X: Any) -> NDArray[np.float32]:
        if hasattr(self.estimator, "predict_proba"):
            outputs = self.estimator.predict_proba(X)
            if isinstance(self.estimator.classes_, list):  # One classifier for each finding.
                outputs = np.column_stack([one[:, -1] for one in outputs])
            return floats_of(outputs, "predict_proba(X)")
        scores = self.estimator.decision_function(X)
        two_columns = (
            np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores
        )
        return floats_of(two_columns, "decision_function(X)")

    def _new_data(self, X: Any, *columns: Any, **options: Any) -> _native.Data:
        values = X if is_stored(X) else self._values(X)[:, self._outputs]
        if isinstance(X, pd.DataFrame):
            values = pd.DataFrame(values, X.index)
        return data_of(values, *columns, **options)

    def fit(
        self, X: Any, y: Any, groups: Any = None, sources: Any = None, slide_ids: Any = None
    ) -> Self:
        self._forget("_predictor")
        check_is_fitted(self.estimator)
        content = "probabilities" if hasattr(self.estimator, "predict_proba") else "logits"
        labels = self.estimator.classes_
        if is_matrix(y):
            labels = np.array(column_names(y) or range(np.shape(y)[1]))
        classes = [name_of(label) for label in labels.tolist()]
        data = data_of(
            self._values(X),
            y,
            groups,
            sources,
            content=content,
            classes=classes,
            slide_ids=slide_ids,
        )
        with Warned(threads_of(self.n_jobs)) as call:
            predictor, account = _native.fit(call, [data], [], self._fit_options(), [])
        self._outputs = [classes.index(x) for x in predictor.summary.findings] or slice(None)
        self.account_ = Account.of(account)
        return self._adopt(predictor, labels)
