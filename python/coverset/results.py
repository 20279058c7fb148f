"""What a predictor says of some rows."""

import html
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coverset import _native
from coverset.options import PathLike


class Reported:
    """It shows as its report in a notebook."""

    _html: Any

    def to_html(self) -> str:
        return str(self._html)

    def save_report(self, path: PathLike) -> None:
        _native.write_report(self.to_html(), path)

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        page = html.escape(self.to_html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:45rem;border:0"></iframe>'


class Page(Reported):
    def __init__(self, page: str) -> None:
        self._html = page


class Prediction(Reported):
    """Matrices are rows x classes, in the order of `classes`."""

    def __init__(
        self, deployed: _native.Deployment, answers: _native.Answers, classes: NDArray[Any]
    ) -> None:
        self._deployed, self._answers, self.classes = deployed, answers, classes

    @cached_property
    def p_values(self) -> NDArray[np.float64]:
        return self._answers.prediction.p_values

    @cached_property
    def sets(self) -> NDArray[np.bool_]:
        return self._deployed.sets(self._answers)

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        """The findings whose absence is ruled out."""
        return self._deployed.present(self._answers)

    @cached_property
    def ids(self) -> NDArray[np.str_]:
        """What each row is of: an image, or under `per` a group or slide."""
        return np.array(self._deployed.ids(self._answers))

    @cached_property
    def decisions(self) -> NDArray[np.object_]:
        """For each row, one of `classes`, "no finding" or "review"."""
        choices = np.array([*self.classes.tolist(), "no finding", "review"], object)
        return choices[self._deployed.decisions(self._answers)]

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """They carry no guarantee."""
        return self._answers.prediction.probabilities

    @cached_property
    def familiarity(self) -> NDArray[np.float64]:
        return np.array(self._answers.prediction.familiarity)

    @cached_property
    def shift(self) -> _native.Shift | None:
        return self._answers.shift

    @cached_property
    def similar(self) -> pd.DataFrame | None:
        """With `explain`: for each row and each label in its set, the nearest support rows."""
        if (similar := self._deployed.similar(self._answers)) is None:
            return None
        rows, labels, support_rows, support_ids, similarities = similar
        return pd.DataFrame(
            {
                "row": rows,
                "id": self.ids.astype(object)[rows],
                "label": pd.Index(self.classes)[labels],
                "support_row": support_rows,
                "support_id": support_ids,
                "similarity": similarities,
            }
        )

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return self._deployed.columns(self._answers)

    @cached_property
    def _html(self) -> str:
        return self._deployed.html(self._answers)

    def to_frame(self) -> pd.DataFrame:
        """The command's columns, and `familiarity`."""
        return pd.DataFrame(self._columns)

    def __getstate__(self) -> dict[str, Any]:
        """All that it can show, and not the predictor, which is patient data."""
        shown = [key for key, x in vars(Prediction).items() if isinstance(x, cached_property)]
        return {key: getattr(self, key) for key in ["classes", *shown]}
