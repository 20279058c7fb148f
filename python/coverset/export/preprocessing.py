"""Describes a transformers image processor in the terms that the C++ library applies."""

from typing import Any

from coverset.export import ExportError

# Keyed by Pillow's numbers, which the models' configurations use.
FILTERS = {1: "lanczos", 2: "bilinear", 3: "bicubic"}


def describe(settings: dict[str, Any], source: str) -> dict[str, Any]:
    """Refuses anything that would not be reproduced exactly."""

    def refuse(cause: str) -> ExportError:
        return ExportError(f"{source}: its image processor {cause}, which coverset cannot repeat")

    def sides(key: str) -> dict[str, int]:
        return {name: int(side) for name, side in dict(settings[key]).items() if side is not None}

    def channels(key: str, otherwise: float) -> list[float]:
        value = settings[key] if settings.get("do_normalize") else otherwise
        return [float(x) for x in value] if isinstance(value, list | tuple) else [float(value)] * 3

    if not settings.get("do_resize"):
        raise refuse("does not resize")
    for key in ("do_pad", "crop_pct", "do_flip_channel_order"):
        if settings.get(key):
            raise refuse(f"sets {key}")
    if settings["resample"] not in FILTERS:
        raise refuse(f"uses the filter {settings['resample']}")

    size = sides("size")
    crop = sides("crop_size") if settings.get("do_center_crop") else size
    if size.keys() not in ({"shortest_edge"}, {"height", "width"}):
        raise refuse(f"resizes to {size}")
    if crop.keys() != {"height", "width"}:
        raise refuse("gives images of varying shape")
    if any(side > size.get(name, size.get("shortest_edge", 0)) for name, side in crop.items()):
        raise refuse("pads the image")
    return {
        "resize": {"short_side": size["shortest_edge"]} if "shortest_edge" in size else size,
        "crop": crop,
        "filter": FILTERS[settings["resample"]],
        "rescale": float(settings["rescale_factor"]) if settings.get("do_rescale") else 1.0,
        "mean": channels("image_mean", 0),
        "std": channels("image_std", 1),
    }
