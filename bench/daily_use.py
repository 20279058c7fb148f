"""Fitting again, starting a second site and monitoring, on the real skin features.

Further arguments are other features of the same images, for the second site.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from loop import Skin, mean_and_error


def show_rounds(skin: Skin, log: Path) -> None:
    print(f"{'':<28}", *(f"{name:>6}" for name in [*skin.classes, "size"]))
    for way in ("with the audit", "audit alone", "with the referred"):
        means, errors = mean_and_error([skin.rounds(way, log) for _ in range(100)])
        for count, figures in enumerate(means):
            print(f"{way:<19} round {count} ", *(f"{x:6.3f}" for x in figures), end="")
            print(f"  (standard errors up to {errors[count].max():.3f})", flush=True)


def show_sites(skin: Skin) -> None:
    for site in ("milk_dermoscopic", "milk_clinical"):
        (alone, taught), errors = mean_and_error([skin.second_site(site) for _ in range(1000)])
        print(
            f"{site}: alone {alone[0]:.3f} / {alone[1]:.2f}, with the others {taught[0]:.3f} / "
            f"{taught[1]:.2f} (standard errors {errors[1, 0]:.3f} / {errors[1, 1]:.2f})"
        )


def show_alarms(skin: Skin, log: Path, data: Path) -> None:
    found = [skin.with_referred_labels(log) for _ in range(200)]
    print(
        f"referred labels: coverage alarm {np.mean([bool(x.shortfalls) for x in found]):.1%}, "
        f"noticed {np.mean([not x.labels_representative for x in found]):.1%}"
    )
    kinds = {
        name: np.load(data / name / "siglip.npz")["features"] for name in ("blood", "histology")
    }
    cases = [(name, 0.1, 20, 0) for name in (*kinds, "photographs")]
    cases += [("histology", 0.1, 20, 90), ("histology", 0.05, 40, 0), ("histology", 0, 250, 0)]
    for name, share, days, before in cases:
        foreign = kinds.get(name, skin.photographs)
        rate = np.mean([skin.sounds_shift(log, foreign, share, days, before) for _ in range(1000)])
        print(f"{share:.0%} {name} for {days} days, after {before}: {rate:.1%}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        data, answers = Skin(Path(sys.argv[1], "skin/siglip.npz")), Path(temporary, "log")
        show_alarms(data, answers, Path(sys.argv[1]))
        for sites in (data, *map(Skin, sys.argv[2:])):
            show_sites(sites)
        show_rounds(data, answers)
