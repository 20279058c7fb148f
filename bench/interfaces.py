"""The time of each feature through the command, Python and the server, on few and on many rows.

Words after the command's path choose the jobs whose titles hold one of them.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from serving import Server, array_form

import coverset

CLASSES, WIDTH, SUPPORT = 6, 384, 600
FEW, MANY = 10, 30_000
REQUEST_ROWS = 2000
Work = Callable[[], object]
Rows = dict[str, np.ndarray]

KINDS: dict[str, dict[str, Any]] = {
    "classes": {},
    "weighed blocks": {"blocks": [128, 128, 128]},
    "marginal": {"guarantee": "marginal"},
    "outcomes": {"outcome": "high=4,5"},
    "grades": {"ordered": "0,1,2,3,4,5"},
    "max-error": {"max_error": 0.2},
    "sources": {"guarantee": "class+source"},
    "per patient": {"per": "group"},
    "findings": {},
    "own probabilities": {},
}


@dataclass
class Job:
    title: str
    words: str  # For the command.
    python: Work | None
    server: str | None = None  # Its options.


def rows_of(kind: str, count: int, seed: int = 0) -> Rows:
    random = np.random.default_rng([count, seed])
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


def seconds(work: Work) -> float:
    """The best of three runs, or of as many as fit in 0.2 s."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.2:
        shutil.rmtree("fresh", ignore_errors=True)
        Path("fresh").mkdir()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(words: str) -> None:
    subprocess.run([PROGRAM, *words.split()], check=True, capture_output=True)


def flags_of(options: dict[str, Any]) -> str:
    return " ".join(
        f"--{key.replace('_', '-')} {','.join(map(str, x)) if isinstance(x, list) else x}"
        for key, x in options.items()
    )


def requests_for(rows: Rows) -> Iterator[Rows]:
    names = {"probabilities": "features", "group": "groups", "source": "sources"}
    for first in range(0, len(rows["labels"]), REQUEST_ROWS):
        part = slice(first, first + REQUEST_ROWS)
        yield {names.get(key, key): x[part] for key, x in rows.items() if key != "labels"}


def as_json(arrays: Rows) -> tuple[bytes, dict[str, str]]:
    return json.dumps({key: values.tolist() for key, values in arrays.items()}).encode(), {}


def send(server: Server, requests: list[tuple[bytes, dict[str, str]]]) -> None:
    for body, headers in requests:
        server.ask("/predict", body, headers)


def tables(model: Any, rows: Rows) -> Iterator[Job]:
    frame = pd.DataFrame(rows["features"]).add_prefix("f")
    frame.to_parquet("new.parquet")
    frame.to_csv("new.csv", index=False, float_format="%.6g")
    np.save("new.npy", rows["features"])
    for ending in ("npy", "parquet", "csv"):
        words = f"predict model.cset new.{ending} -o fresh/sets.npz"
        yield Job(
            f"`predict`, from `.{ending}`", words, partial(model.predict_set, f"new.{ending}")
        )
    yield Job("`predict`, from a DataFrame", "", partial(model.predict_set, frame))
    predict = "predict model.cset new.npz -o fresh/sets"
    yield Job(
        "`predict`, to `.csv` or a DataFrame",
        f"{predict}.csv",
        lambda: model.predict_all(rows["features"]).to_frame(),
    )
    yield Job("`predict`, to `.json`", f"{predict}.json", None)


def daily_use(model: Any, rows: Rows) -> Iterator[Job]:
    values, predict = rows["features"], "predict model.cset new.npz -o fresh/sets.npz"
    yield Job(
        "`predict --explain`",
        f"{predict} --explain support.npz",
        partial(coverset.explain, model, values, "support.npz"),
        "--explain support.npz",
    )
    yield Job(
        "`predict --log`",
        f"{predict} --log fresh/log.jsonl",
        partial(model.predict_set, values, log="fresh/log.jsonl"),
        "--log fresh/log.jsonl",
    )
    yield Job(
        "`predict --report`",
        f"{predict} --report fresh/report.html",
        lambda: model.predict_all(values).to_html(),
    )
    Path("log.jsonl").unlink(missing_ok=True)
    model.predict_set(values, log="log.jsonl")
    pd.DataFrame({"label": rows["labels"]}).to_csv("labels.csv", index_label="id")
    monitor = partial(coverset.monitor, model, "log.jsonl")
    yield Job("`monitor`", "monitor model.cset log.jsonl", monitor)
    yield Job(
        "`monitor --labels`",
        "monitor model.cset log.jsonl --labels labels.csv",
        partial(monitor, "labels.csv"),
    )
    yield Job(
        "`audit`",
        "audit model.cset log.jsonl --sample 5 -o fresh/audit.csv",
        partial(coverset.audit, model, "log.jsonl", 5),
    )


def studies(model: Any, rows: Rows) -> Iterator[Job]:
    values, labels = rows["features"], rows["labels"]
    evaluate = partial(coverset.evaluate, model, values, labels)
    yield Job("`evaluate`", "evaluate model.cset new.npz", evaluate)
    sites = {"site": np.arange(len(labels)) % 4}
    np.savez("sites.npz", allow_pickle=False, **rows, **sites)
    yield Job(
        "`evaluate --by`", "evaluate model.cset sites.npz --by site", partial(evaluate, by=sites)
    )
    yield Job("`evaluate --report`", "evaluate model.cset new.npz --report fresh/a.html", None)
    yield Job("`split`", "split new.npz -o fresh/parts", partial(coverset.split, values, labels))
    # These need more than a few rows.
    labelled = "support.npz" if len(labels) == FEW else "new.npz"
    yield Job(
        "`fit`",
        f"fit {labelled} -o fresh/other.cset",
        partial(coverset.ConformalClassifier().fit, labelled),
    )
    yield Job(
        "`expert train`",
        f"expert train {labelled} -o fresh/north.expert",
        partial(coverset.train_expert, labelled, source="north"),
    )
    yield Job(
        "`compare`",
        f"compare {labelled} --methods ridge --shots 20 --seeds 5",
        partial(coverset.compare, labelled, methods="ridge", shots=20, seeds=5),
    )


def jobs(kind: str, rows: Rows) -> Iterator[Job]:
    np.savez("support.npz", allow_pickle=False, **rows_of(kind, SUPPORT))
    np.savez("new.npz", allow_pickle=False, **rows)
    fit = f"fit support.npz {flags_of(KINDS[kind])} -o model.cset"
    command(fit)
    model: Any = coverset.load("model.cset")
    values = rows.get("features", rows.get("probabilities"))
    yield Job(
        f"`predict`, {kind}",
        "predict model.cset new.npz -o fresh/sets.npz",
        partial(model.predict_set, values, groups=rows.get("group"), sources=rows.get("source")),
        "",
    )
    if kind == "classes":
        for more in (tables, daily_use, studies):
            yield from more(model, rows)


def timed(job: Job, rows: Rows) -> list[float | None]:
    """By the command, in Python, and by the server from JSON and from .npy."""
    works = (partial(command, job.words) if job.words else None, job.python)
    times = [seconds(work) if work else None for work in works]
    if job.server is None:
        return [*times, None, None]
    with Server("model.cset", *job.server.split(), program=PROGRAM) as server:
        for body_of in (as_json, array_form):
            requests = [body_of(arrays) for arrays in requests_for(rows)]
            times.append(seconds(partial(send, server, requests)))
    return times


def ratio(taken: float | None, unit: float) -> str:
    if taken is None:
        return ""
    return f"{taken / unit:.2g}" if taken < 9.95 * unit else f"{taken / unit:,.0f}"


def show_table(count: int, chosen: list[str]) -> None:
    unit = None
    for kind in KINDS:
        rows = rows_of(kind, count)
        for job in jobs(kind, rows):
            if unit is None and job.python:
                unit = seconds(job.python)
                print(f"\n{count} rows, in units of Python's `predict_set`: {1e3 * unit:.3g} ms")
                print("| Job | Command | Python | Server, JSON | Server, `.npy` |")
            if unit and any(word in job.title for word in chosen):
                cells = [ratio(taken, unit) for taken in timed(job, rows)]
                print(f"| {job.title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary, chdir(temporary):
        for count in (FEW, MANY):
            show_table(count, sys.argv[2:] or [""])
