"""The time of each feature through the command, Python and the server, on few and on many rows."""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from serving import Server

import coverset

CLASSES, WIDTH, SUPPORT = 6, 384, 600
SIZES = (10, 30_000)
REQUEST_ROWS = 2000
Work = Callable[[], object]

KINDS: dict[str, dict[str, Any]] = {
    "classes": {},
    "marginal": {"guarantee": "marginal"},
    "outcomes": {"outcome": "high=4,5"},
    "grades": {"ordered": "0,1,2,3,4,5"},
    "max-error": {"max_error": 0.2},
    "sources": {"guarantee": "class+source"},
    "per patient": {"per": "group"},
    "findings": {},
    "own probabilities": {},
}


def rows_of(kind: str, count: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(count)
    labels = random.integers(CLASSES, size=count)
    arrays = {}
    if kind == "per patient":
        arrays["group"] = np.arange(count) // 5
        labels = labels[arrays["group"]]
    if kind == "sources":
        arrays["source"] = np.array(["north", "south"])[np.arange(count) % 2]
    marks = random.random((count, CLASSES)) < 0.3 if kind == "findings" else np.eye(CLASSES)[labels]
    centres = np.random.default_rng(0).normal(size=(CLASSES, WIDTH))
    features = (random.normal(1, 1, (count, WIDTH)) + 0.2 * marks @ centres).astype("f4")
    if kind == "own probabilities":
        odds = np.exp(random.normal(2 * marks))
        return {"probabilities": (odds / odds.sum(1, keepdims=True)).astype("f4"), "labels": labels}
    return arrays | {"features": features, "labels": marks if kind == "findings" else labels}


def milliseconds(work: Work) -> str:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return f"{min(times):.2g}" if min(times) < 10 else f"{min(times):,.0f}"


def command(*words: object) -> None:
    subprocess.run([PROGRAM, *map(str, words)], check=True, capture_output=True)


def requests_for(rows: dict[str, np.ndarray]) -> list[bytes]:
    names = {"probabilities": "features", "group": "groups", "source": "sources"}
    return [
        json.dumps(
            {
                names.get(key, key): values[first : first + REQUEST_ROWS].tolist()
                for key, values in rows.items()
                if key != "labels"
            }
        ).encode()
        for first in range(0, len(rows["labels"]), REQUEST_ROWS)
    ]


def send(server: Server, requests: list[bytes]) -> None:
    for body in requests:
        server.ask("/predict", body)


def jobs(kind: str, count: int, name: str, **more: str) -> list[str]:
    """The command reads and writes .npz files, Python has arrays, and the server has JSON."""
    rows = rows_of(kind, count)
    np.savez("new.npz", allow_pickle=False, **rows)
    model: Any = coverset.load("model.cset")
    values = rows.get("features", rows.get("probabilities"))
    columns: dict[str, Any] = {"groups": rows.get("group"), "sources": rows.get("source")}
    flags = [word for key, value in more.items() for word in (f"--{key}", value)]
    predict = partial(command, "predict", "model.cset", "new.npz", "-o", "sets.npz", *flags)
    if name == "predict":
        with Server("model.cset", *flags) as server:
            in_python = partial(model.predict_set, values, **columns, **more)
            by_server = partial(send, server, requests_for(rows))
            return [milliseconds(work) for work in (predict, in_python, by_server)]
    Path("log.jsonl").unlink(missing_ok=True)
    predict("--log", "log.jsonl")
    others: dict[str, tuple[Work, Work]] = {
        "report": (
            partial(predict, "--report", "report.html"),
            lambda: model.predict_all(values).to_html(),
        ),
        "evaluate": (
            partial(command, "evaluate", "model.cset", "new.npz"),
            partial(coverset.evaluate, model, values, rows["labels"], **columns),
        ),
        "split": (
            partial(command, "split", "new.npz", "-o", f"parts{count}"),
            partial(coverset.split, values, rows["labels"]),
        ),
        "monitor": (
            partial(command, "monitor", "model.cset", "log.jsonl"),
            partial(coverset.monitor, model, "log.jsonl"),
        ),
    }
    return [*map(milliseconds, others[name]), ""]


def show(title: str, kind: str, name: str = "predict", **more: str) -> None:
    by_size = [jobs(kind, count, name, **more) for count in SIZES]
    print(f"| {title} | {' | '.join(cell for cells in by_size for cell in cells)} |", flush=True)


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    warnings.simplefilter("ignore")
    print(f"Milliseconds by command, Python and server, for {SIZES[0]} rows and for {SIZES[1]}")
    with tempfile.TemporaryDirectory() as temporary, chdir(temporary):
        for kind, options in KINDS.items():
            np.savez("support.npz", allow_pickle=False, **rows_of(kind, SUPPORT))
            words = [
                x for key, value in options.items() for x in (f"--{key}".replace("_", "-"), value)
            ]
            command("fit", "support.npz", *words, "-o", "model.cset")
            show(f"`predict`, {kind}", kind)
            if kind != "classes":
                continue
            show("`predict --explain`", kind, explain="support.npz")
            show("`predict --log`", kind, log="log.jsonl")
            show("`predict --report`", kind, "report")
            for name in ("evaluate", "split", "monitor"):
                show(f"`{name}`", kind, name)
            by_command = milliseconds(partial(command, "fit", "support.npz", "-o", "other.cset"))
            in_python = milliseconds(partial(coverset.ConformalClassifier().fit, "support.npz"))
            print(f"`fit` on {SUPPORT} rows: {by_command} by command, {in_python} in Python")
