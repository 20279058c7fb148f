"""From keyword arguments to the library's options."""

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from coverset import _native

Options = TypeVar("Options")
AlphaLike = float | str | Mapping[Any, float]
OutcomeLike = str | Sequence[str] | Mapping[Any, Any]
PathLike = str | os.PathLike[str]


def fields_of(*options: Any) -> list[str]:
    return [name for one in options for name in dir(one) if not name.startswith("_")]


def check_keywords(values: Mapping[str, Any], known: Iterable[str]) -> None:
    """Refuses an unknown one, and offers the nearest of `known` or of the called function's own."""
    known = list(known)
    for name, value in values.items():
        if value is None or name in known:
            continue
        frame = inspect.currentframe()
        while frame and frame.f_back and frame.f_back.f_globals.get("__package__") == "coverset":
            frame = frame.f_back
        own = inspect.getargs(frame.f_code).args if frame else []
        nearest = _native.suggestion(name, [x for x in known + own if x not in (name, "self")])
        raise TypeError(f"unexpected keyword argument {name!r}.{nearest}")


def filled(options: Options, **values: Any) -> Options:
    """None leaves the library's default."""
    for name, value in values.items():
        if value is None:
            continue
        if not hasattr(options, name):
            check_keywords({name: value}, fields_of(options))
        try:
            setattr(options, name, value)
        except TypeError:
            raise _native.OptionError(f"{name} cannot be {value!r}") from None
    return options


def take_own(options: Options, values: dict[str, Any]) -> Options:
    """Fills it from the values that it has a field for, and takes those out."""
    return filled(
        options, **{key: values.pop(key) for key in list(values) if hasattr(options, key)}
    )


def as_list(value: Any) -> list[Any] | None:
    if value is None:
        return None
    return [value] if isinstance(value, str | os.PathLike | int | float) else list(value)


def alpha_of(alpha: AlphaLike, before: AlphaLike = 0.1) -> _native.Alpha:
    """From 0.1, "0.1,mel=0.02" or {None: 0.1, "mel": 0.02}. With no overall rate, it changes only
    those classes of `before`."""
    if isinstance(alpha, str):
        return _native.Alpha.parse(alpha, alpha_of(before))
    rates = dict(alpha) if isinstance(alpha, Mapping) else {None: alpha}
    try:
        base = _native.Alpha(float(rates.pop(None))) if None in rates else alpha_of(before)
        return base.with_rates({name_of(label): rate for label, rate in rates.items()})
    except TypeError:
        raise _native.OptionError(f"alpha cannot be {alpha!r}") from None


def outcomes_of(outcome: OutcomeLike | None) -> list[_native.OutcomeOption]:
    """From {"cancer": ["bcc", "mel"]}, "cancer=bcc,mel", or a list of such texts."""
    if not isinstance(outcome, Mapping):
        return [_native.OutcomeOption.parse(str(text)) for text in as_list(outcome) or ()]
    return [
        filled(
            _native.OutcomeOption(),
            name=name_of(name),
            classes=[name_of(x) for x in as_list(classes) or ()],
        )
        for name, classes in outcome.items()
    ]


def prevalence_of(prevalence: str | Mapping[Any, float] | None) -> dict[str, float]:
    """From {"cancer": 0.05, "other": 0.95}, a Series like it, or "cancer=0.05,other=0.95"."""
    if prevalence is None:
        return {}
    if isinstance(prevalence, str):
        return _native.parse_prevalence(prevalence)
    try:
        return {name_of(name): float(share) for name, share in prevalence.items()}
    except (AttributeError, TypeError, ValueError):
        raise _native.OptionError(f"prevalence cannot be {prevalence!r}") from None


def threads_of(n_jobs: int | None) -> int:
    """The library's 0 is every core."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if not isinstance(n_jobs, int) or n_jobs < 1:
        raise _native.OptionError(f"n_jobs is {n_jobs!r}; it must be at least 1, or None or -1")
    return n_jobs


def name_of(value: Any) -> str:
    """As the command would read it from an array. A missing value is empty."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str):
        return str(value)
    if str(value) in ("None", "nan", "<NA>", "NaT"):
        return ""
    return str(value).removesuffix(".0")
