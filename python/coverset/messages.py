"""The library's warnings, as Python's."""

import sys
import warnings
from collections.abc import Iterable

from coverset import _native


class CoversetWarning(UserWarning):
    """Something that coverset assumed, or that weakens the sets."""


class GuaranteeWarning(CoversetWarning):
    """An alarm: the guarantee seems not to apply to these rows."""


def warn(texts: Iterable[str], kind: type[CoversetWarning] = CoversetWarning) -> None:
    for text in texts:
        # At the first caller outside this package.
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == "coverset":
            level, frame = level + 1, frame.f_back
        warnings.warn(text, kind, stacklevel=level)


def warn_of_shift(shift: _native.Shift | None) -> None:
    if shift and shift.alarm:
        warn([repr(shift)], GuaranteeWarning)
