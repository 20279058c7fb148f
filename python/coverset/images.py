"""From images and slides to features."""

import functools
import os
from collections.abc import Iterable
from typing import Any

from coverset import _native
from coverset.data import Dataset, read_options
from coverset.messages import warn
from coverset.options import PathLike, filled, threads_of

Images = PathLike | Iterable[PathLike]


@functools.lru_cache(maxsize=1)
def _encoder(name: str, _changed: int | None) -> _native.Encoder:
    return _native.Encoder(name)


def open_encoder(name: PathLike | None) -> _native.Encoder:
    """The last one stays open, unless its folder is exported again."""
    name = os.fspath(name or _native.default_encoder)
    description = os.path.join(name, "encoder.json")
    if not os.path.isfile(description):
        return _encoder(name, None)
    return _encoder(os.path.abspath(name), os.stat(description).st_mtime_ns)


def image_options(options: dict[str, Any]) -> _native.ImageOptions:
    """Takes its own keys out of `options`."""
    result = _native.ImageOptions()
    filled(result.tiling, mpp=options.pop("mpp", None), pixels=options.pop("tile", None))
    others = {key: options.pop(key, None) for key in ("slides", "slide_mpp", "tissue")}
    return filled(result, frame=str(options.pop("frame", None) or ""), **others)


def list_images(images: Images, options: dict[str, Any]) -> _native.ImageList:
    reading = read_options(options)
    if not isinstance(images, str | os.PathLike):
        if options.keys() - {"labelled"}:
            raise TypeError(f"{', '.join(options)} can only go with a folder or a manifest")
        return _native.ImageList(list(images))
    listed = _native.list_images(images, reading)
    warn(listed.take_warnings())
    return listed


def embed(
    images: Images,
    encoder: PathLike | None = None,
    *,
    prompts: PathLike | None = None,
    output: PathLike | None = None,
    augment: int = 0,
    n_jobs: int | None = None,
    **options: Any,
) -> Dataset:
    """Encodes a folder, a manifest, one file or a list of files.

    With `output`, it also writes that .npz, and encodes only what is new or changed. The options
    are the command's, such as `group_column="patient"` or `mpp=0.5`.
    """
    how = image_options(options)
    listed = list_images(images, options)
    if missing := listed.describe_missing():
        raise _native.InputError(missing)
    native = open_encoder(encoder).embed(listed, how, prompts, output, augment, threads_of(n_jobs))
    warn(native.take_warnings())
    return Dataset(native)
