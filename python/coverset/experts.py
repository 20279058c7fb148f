"""One site's head, to share without its rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coverset import _native
from coverset.inputs import READING_KEYWORDS, data_of
from coverset.messages import Warned
from coverset.options import PathLike, check_keywords, fields_of, take_own
from coverset.pickling import loaded_from, saved_bytes


class Expert:
    """Give several to `ConformalClassifier(experts=...)`."""

    def __init__(self, native: _native.Expert, held_out: Any = ()) -> None:
        self.native = native
        self.held_out: NDArray[np.intp] = np.array(held_out, np.intp)
        """After training: the rows that it has not seen, to calibrate on."""

    @classmethod
    def load(cls, path: PathLike) -> "Expert":
        return cls(_native.Expert.load(path))

    def save(self, path: PathLike) -> None:
        """Beside a.expert it writes a.seen, the record of its rows, which stays at the site."""
        self.native.save(path)

    def __repr__(self) -> str:
        return f"<coverset.Expert of {self.native.source}: {', '.join(self.native.classes)}>"

    def __getstate__(self) -> tuple[Any, ...]:
        weights, *record = saved_bytes(self.save)
        return weights, self.held_out, *record

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        weights, self.held_out, *record = state
        self.native = loaded_from([weights, *record], _native.Expert.load)


def train_expert(
    X: Any, y: Any = None, *, source: str, groups: Any = None, **options: Any
) -> Expert:
    """Holds 30% of the groups out, and trains on the others. The options are `held_share`,
    `epochs`, `rate`, `loss`, `alpha`, `seed`, and those for reading."""
    how = take_own(_native.ExpertOptions(), options)
    check_keywords(options, READING_KEYWORDS + fields_of(how))
    with Warned(0) as call:
        return Expert(*_native.train_expert(call, data_of(X, y, groups, source, **options), how))
