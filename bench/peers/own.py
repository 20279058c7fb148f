"""coverset's methods, from Python."""

import warnings
from typing import Any

from draws import ALPHA, Draw, Method, Sets, main, seconds_a_synthetic_row

import coverset


def method(solver: str, guarantee: str, prompts: bool = False, **options: Any) -> Method:
    def fit(draw: Draw) -> Sets:
        text: dict[str, Any] = {"prototypes": draw.prototypes, "logit_scale": draw.logit_scale}
        model = coverset.ConformalClassifier(
            solver,
            guarantee,
            ALPHA,
            plain_sets=True,
            n_jobs=1,
            **(text if prompts else {}),
            **options,
        )
        # The first prediction builds the tables, which is part of fitting.
        model.fit(draw.features, draw.labels).predict_set(draw.features[:1])
        return model.predict_set

    return fit


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(
        {
            "marginal: coverset, ridge": method("ridge", "marginal"),
            "marginal: coverset, ridge with prompts": method("ridge", "marginal", prompts=True),
            "marginal: coverset, ss-text": method("ss-text", "marginal", prompts=True),
            "class: coverset, ridge": method("ridge", "class"),
            "class: coverset, ridge smoothed": method("ridge", "class", smooth=True),
        },
        {
            f"coverset, {guarantee}": seconds_a_synthetic_row(
                method("ss-text", guarantee, prompts=True), 24_000
            )
            for guarantee in ("class", "marginal")
        },
    )
