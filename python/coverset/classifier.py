"""Prediction sets from features or images, as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from coverset import _native
from coverset.account import Account
from coverset.data import floats_of, names_of
from coverset.estimator import ConformalEstimator
from coverset.experts import Expert
from coverset.frames import column_names, has_text
from coverset.inputs import (
    Encoders,
    data_of,
    inputs_in,
    is_bare,
    is_label_table,
    is_matrix,
    is_several,
)
from coverset.messages import Warned
from coverset.options import AlphaLike, OutcomeLike, PathLike, threads_of


class ConformalClassifier(ConformalEstimator):
    """Full or split conformal prediction. The parameters are the options of `coverset fit`.

    `prototypes` has a row for each of `classes`, which by default are the sorted labels. So do the
    columns of X, if `content` is "probabilities" or "logits". `blocks` has the widths of X's
    consecutive parts, each of which gets a weight of its own. `alpha`, `smooth`, `plain_sets`,
    `never_empty` and `n_jobs` can be changed after `fit`.
    """

    # A pickle of version 0.4 has none of these.
    encoder: Encoders | None = None
    views: int | None = None
    precision: str | None = None
    prompts: PathLike | None = None
    device: str = "cpu"
    blocks: Sequence[int] | None = None

    def __init__(
        self,
        solver: str | None = None,
        guarantee: str = "class",
        alpha: AlphaLike = 0.1,
        *,
        conformity_score: str | None = None,
        procedure: str | None = None,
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
        content: str = "features",
        blocks: Sequence[int] | None = None,
        encoder: Encoders | None = None,
        views: int | None = None,
        precision: str | None = None,
        prompts: PathLike | None = None,
        device: str = "cpu",
        classes: Any = None,
        prototypes: Any = None,
        logit_scale: float = 100.0,
        visual_weight: float = 1.0,
        experts: Sequence[Expert | PathLike] | None = None,
        combine: str = "site-aware",
        independent_groups: bool = False,
        randomised: bool = True,
        smooth: bool = False,
        plain_sets: bool = False,
        never_empty: bool = False,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.guarantee = guarantee
        self.alpha = alpha
        self.conformity_score = conformity_score
        self.procedure = procedure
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
        self.content = content
        self.blocks = blocks
        self.encoder = encoder
        self.views = views
        self.precision = precision
        self.prompts = prompts
        self.device = device
        self.classes = classes
        self.prototypes = prototypes
        self.logit_scale = logit_scale
        self.visual_weight = visual_weight
        self.experts = experts
        self.combine = combine
        self.independent_groups = independent_groups
        self.randomised = randomised
        self.smooth = smooth
        self.plain_sets = plain_sets
        self.never_empty = never_empty
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _values(self, X: Any, reset: bool = False) -> NDArray[np.float32]:
        # scikit-learn's checks take longer than predicting a row, and such an array would pass.
        plain = type(X) is np.ndarray and X.dtype == np.float32 and not reset
        if plain and X.shape[1:] != (self.n_features_in_,) and self.summary_.takes_own_part:
            return np.ascontiguousarray(X)  # The library finds that part.
        if not plain or X.shape[1:] != (self.n_features_in_,) or "feature_names_in_" in vars(self):
            X = floats_of(X, "X") if hasattr(X, "detach") else X
            X = validate_data(
                self, X, reset=reset, ensure_all_finite=False, ensure_min_features=2 if reset else 1
            )
        return np.ascontiguousarray(X, np.float32)

    def _new_data(self, X: Any, *columns: Any, **options: Any) -> _native.Data:
        if not is_bare(X) or has_text(X):
            unnamed = None if self.summary_.encoders else self.encoder
            return data_of(X, *columns, **{"device": self.device, "encoder": unnamed} | options)
        is_frame = hasattr(X, "columns")
        return data_of(X if is_frame else self._values(X), *columns, **options)

    def _support(self, X: Any, y: Any, *columns: Any, **options: Any) -> tuple[_native.Data, Any]:
        """With the labels that its classes stand for."""
        self._forget("feature_names_in_")
        own: dict[str, Any] = {
            "encoder": self.encoder,
            "views": self.views,
            "precision": self.precision,
            "prompts": self.prompts,
            "blocks": self.blocks,
        }
        is_frame = hasattr(X, "columns")
        if bare := is_bare(X) and not has_text(X) and not (is_frame and y is None):
            if y is None and options.get("labels") is None:
                raise ValueError(
                    "ConformalClassifier requires y to be passed, but the target y is None"
                )
            names = column_names(X)
            if len(set(names)) == len(names):  # Otherwise the library says which stands twice.
                values = self._values(X, reset=True)
                X = X if is_frame else values
        else:
            own["device"] = self.device
        if bare or self.content != "features":
            own["content"] = self.content
        labels = self.classes
        if y is not None and not is_label_table(y) and not is_matrix(y):
            y = column_or_1d(y, warn=True)
            if "" in (names := names_of(y, "y", len(y))):
                raise _native.InputError(f"y, row {names.index('')}: its label is missing or NaN")
            check_classification_targets(y)
            labels = np.unique(y) if labels is None else labels
        own["classes"] = self.classes
        if self.prototypes is not None:
            own["prototypes"] = floats_of(self.prototypes, "prototypes")
            own["logit_scale"] = self.logit_scale
        return data_of(X, y, *columns, **own | options), () if labels is None else labels

    def _inputs(
        self, given: list[tuple[Any, Any, Any, Any]], train_only: Any, options: dict[str, Any]
    ) -> tuple[list[_native.Data], list[_native.Data], Any]:
        """The support set, the rows that only train, and the labels that the classes stand for."""
        later = options | {"labels": None, "join": None}
        is_empty = train_only is None or (isinstance(train_only, list) and not train_only)
        teaching = [self._support(*x, **later) for x in ([] if is_empty else inputs_in(train_only))]
        support = [self._support(*x, **later) for x in given[1:]]
        # Last, so that its columns' names are the ones that are kept.
        support.insert(0, self._support(*given[0], **options))
        known = [labels for _, labels in support + teaching if len(labels)] or [()]
        labels = known[0] if len(known) == 1 else np.unique(np.concatenate(known))
        return [data for data, _ in support], [data for data, _ in teaching], labels

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sources: Any = None,
        *,
        train_only: Any = None,
        **options: Any,
    ) -> Self:
        """X is rows x width, a Dataset, any path that the command takes, or a list of files, PIL
        images or pixel arrays. The options are the command's for reading it, such as `group_by`.

        Rows of one patient, slide or lesion must share a name in `groups`, or sets are too small.

        `train_only` has more labelled rows, which teach the solver and never calibrate: a path, a
        Dataset, a table, or a tuple of X, y and any groups. It and X may each be a list of those.
        """
        self._forget("_predictor")
        how = self._fit_options(
            solver=self.solver,
            procedure=self.procedure,
            visual_weight=self.visual_weight,
            combine=self.combine,
            independent_groups=self.independent_groups,
            ignore_groups=options.pop("ignore_groups", None),
        )
        given = [(X, y, groups, sources)]
        if is_several(X) and y is None and groups is None:
            given = [(*x[:3], sources if x[3] is None else x[3]) for x in inputs_in(X)]
        support, teaching, labels = self._inputs(given, train_only, options)
        experts = [x if isinstance(x, Expert) else Expert.load(x) for x in self.experts or ()]
        with Warned(threads_of(self.n_jobs)) as call:
            predictor, account = _native.fit(
                call, support, teaching, how, [x.native for x in experts]
            )
        self.n_features_in_: int = predictor.summary.width
        self.account_ = Account.of(account)
        return self._adopt(predictor, labels)


def load(path: PathLike) -> ConformalClassifier:
    """A predictor that `save` or the command wrote. Loading runs no code."""
    predictor = _native.Predictor.load(path)
    summary = predictor.summary
    options = summary.options
    rates = options.alpha
    classifier = ConformalClassifier(
        options.solver,
        options.guarantee,
        {None: rates.overall, **rates.by_class} if rates.by_class else rates.overall,
        conformity_score=options.score,
        procedure=options.procedure,
        count=options.count,
        ordered=options.ordered or None,
        outcome={x.name: x.classes for x in options.outcomes} or None,
        confidence=options.confidence,
        max_error=options.max_error,
        per=options.per,
        pool=options.pool,
        all_findings=options.all_findings,
        as_one=options.as_one or None,
        cannot_tell=options.cannot_tell,
        content=summary.content,
        blocks=summary.blocks if summary.block_weights and not summary.encoders else None,
        visual_weight=options.visual_weight,
        combine=options.combine,
        randomised=options.randomised,
        random_state=options.seed,
    )
    classifier.n_features_in_ = summary.width
    if len(summary.columns) == summary.width:
        classifier.feature_names_in_ = np.array(summary.columns, object)
    return classifier._adopt(predictor)
