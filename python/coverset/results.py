"""What a predictor says of some rows."""

import html
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coverset import _native
from coverset.data import tiles_frame
from coverset.options import PathLike


class Reported:
    """It shows as its report in a notebook."""

    def to_html(self) -> str:
        raise NotImplementedError

    def save_report(self, path: PathLike) -> None:
        _native.write_report(self.to_html(), path)

    def _repr_html_(self) -> str:
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        page = html.escape(self.to_html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:45rem;border:0"></iframe>'


class Prediction(Reported):
    """Matrices are rows x classes, in the order of `classes`."""

    def __init__(
        self,
        answers: _native.Answers,
        how: _native.Deployed,
        classes: NDArray[Any],
        names: list[str],
    ) -> None:
        self.answers, self.classes = answers, classes
        self._how, self._names = how, names

    @property
    def p_values(self) -> NDArray[np.float64]:
        return self.answers.p_values

    @property
    def sets(self) -> NDArray[np.bool_]:
        return self.answers.sets

    @property
    def probabilities(self) -> NDArray[np.float32]:
        """They carry no guarantee."""
        return self.answers.probabilities

    @property
    def familiarity(self) -> NDArray[np.float64]:
        return self.answers.familiarity

    @property
    def shift(self) -> _native.Shift | None:
        return self.answers.shift

    def to_frame(self) -> pd.DataFrame:
        """The command's columns, and `familiarity`."""
        answers = self.answers
        sets, flags = answers.texts(self._names)
        columns: dict[str, Any] = {
            "id": answers.ids or [str(row) for row in range(len(sets))],
            "prediction": np.array([*self._names, ""])[answers.best],
            "set": sets,
            "size": self.sets.sum(1),
            "flags": flags,
        }
        columns |= {f"pvalue_{name}": self.p_values[:, c] for c, name in enumerate(self._names)}
        return pd.DataFrame(
            columns | {"familiarity": self.familiarity} | tiles_frame(answers.tiles)
        )

    def to_html(self) -> str:
        return self.answers.html(self._how)
