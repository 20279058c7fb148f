"""coverset-export: the part of coverset that needs PyTorch."""


class ExportError(Exception):
    """A problem that the user can mend, so it is shown without a traceback."""
