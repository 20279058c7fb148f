"""What was read, and how."""

from typing import NamedTuple

from coverset import _native
from coverset.options import filled


class Account(NamedTuple):
    """Printed, it gives the lines that the commands print."""

    unit: str
    """What `rows` counts: rows, images, slides or .h5 files."""
    rows: int
    patients: int
    """That the rows name. A row that names none is not counted."""
    labels_from: str
    patients_from: str
    values_from: str
    left_out: dict[str, int]

    @classmethod
    def of(cls, native: _native.Account) -> "Account":
        return cls(*(getattr(native, name) for name in cls._fields))

    def __str__(self) -> str:
        return "\n".join(filled(_native.Account(), **self._asdict()).lines())
