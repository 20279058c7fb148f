"""The table and the plot, from the two JSON files that own.py and others.py printed."""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from draws import SYNTHETIC

Figures = dict[str, dict[str, dict[str, float]]]
OWN, OTHER = "#0072B2", "#D55E00"


def mean_of(by_data: dict[str, dict[str, float]], key: str) -> float:
    return float(np.exp(np.mean([np.log(figures[key]) for figures in by_data.values()])))


def print_table(measured: Figures) -> None:
    data = list(next(iter(measured.values())))
    print("| Guarantee | Method |", *(f"{x.capitalize()} |" for x in data), "Fit, ms | A row, µs |")
    print("|---|---|" + "---|" * len(data) + "--:|--:|")
    for name, by_data in measured.items():
        guarantee, method = name.split(": ")
        cells = (
            f"{x['coverage']:.3f} / {x['size']:.2f} |".removeprefix("0") for x in by_data.values()
        )
        times = f"{1e3 * mean_of(by_data, 'fit'):.1f} | {1e6 * mean_of(by_data, 'row'):,.1f} |"
        print(f"| `{guarantee}` | {method} |", *cells, times)
    error = max(x["error"] for by_data in measured.values() for x in by_data.values())
    print(f"\nThe standard error of a size is at most {error:.2f}.")


def draw(measured: Figures, path: Path) -> None:
    names = list(measured)[::-1]
    colours = [OWN if "coverset" in name else OTHER for name in names]
    panels: list[tuple[str, str, float]] = [
        ("Labels in a set", "size", 1),
        ("Fit, ms", "fit", 1e3),
        ("A row, µs", "row", 1e6),
    ]
    figure, axes = plt.subplots(1, 3, sharey=True, figsize=(10, 4.2), layout="constrained")
    for axis, (title, key, unit) in zip(axes, panels, strict=True):
        values = [unit * mean_of(measured[name], key) for name in names]
        axis.scatter(values, names, c=colours, zorder=2)
        axis.set(title=title, xscale="linear" if key == "size" else "log")
        axis.grid(color="0.9")
        axis.spines[["top", "right"]].set_visible(False)
    axes[0].set_xlim(left=0)
    figure.supxlabel("Geometric means over the data sets. Left is better.", fontsize="medium")
    figure.savefig(path, dpi=90, metadata={"Software": None})


def main(own: Any, others: Any, picture: Path) -> None:
    both = own["measured"] | others["measured"]
    measured = {name: both[name] for name in sorted(both, key=lambda x: x.startswith("class"))}
    print_table(measured)
    draw(measured, picture)
    slow = others["timed"]["PyTorch"]
    print(f"ss-text at {SYNTHETIC}: PyTorch takes {1e6 * slow:.0f} µs a row.")
    for name, seconds in own["timed"].items():
        print(f"  {name}: {1e6 * seconds:.2f} µs, or {slow / seconds:.0f} times as fast")


if __name__ == "__main__":
    first, second = (json.loads(Path(word).read_text()) for word in sys.argv[1:3])
    main(first, second, Path(sys.argv[3]))
