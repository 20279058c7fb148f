"""Where scikit-learn would lose or misread an argument in silence.

It has no public way to ask what a running cross-validation or search will do. But each notes that
in its variables, and then clones the estimator in the caller's own process.
"""

import inspect
from collections.abc import Iterator
from typing import Any

import sklearn

from coverset import _native


def callers_variables() -> Iterator[dict[str, Any]]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("sklearn."):
            yield frame.f_locals


def refuse_dropped_groups() -> None:
    """Without metadata routing, scikit-learn gives `groups` to its splitter and not to `fit`."""
    if sklearn.get_config()["enable_metadata_routing"]:
        return
    for variables in callers_variables():
        routed = variables.get("routed_params") or {}
        split = routed.get("splitter", {}).get("split", {})
        fit = routed.get("estimator", {}).get("fit", {})
        if split.get("groups") is not None and not any(key.endswith("groups") for key in fit):
            raise _native.OptionError(
                "scikit-learn would give these groups to its splitter and not to `fit`, so the "
                "sets would be too small. Call sklearn.set_config(enable_metadata_routing=True) "
                'first. A search then takes groups=groups, and the rest params={"groups": groups}'
            )


def is_built_in(scorer: Any) -> bool:
    if several := getattr(scorer, "_scorers", None):
        return any(map(is_built_in, several.values()))
    metric = getattr(scorer, "_score_func", None)
    return str(getattr(metric, "__module__", "")).startswith("sklearn.")


def refuse_scoring_of_classes(outcomes: Any = None) -> None:
    """scikit-learn's own scorers would compare the outcomes that are predicted with classes.

    With `outcomes`, it checks the scorer that is calling, whose labels may be outcomes already.
    """
    for variables in callers_variables():
        if outcomes is None:
            misreads = is_built_in(variables.get("scorers") or variables.get("scorer"))
        else:
            labels = variables.get("y_true", ())
            misreads = is_built_in(variables.get("self")) and not set(labels) <= set(outcomes)
        if misreads:
            raise _native.OptionError(
                "with `outcome`, `predict` gives outcomes, and scikit-learn's own scorers would "
                "compare those with the classes in y. Leave out `scoring`, for the accuracy of the "
                "outcomes, or give a scorer of your own that turns y into outcomes"
            )
