"""What the server adds to a request, how many it answers, and how its memory behaves."""

import json
import re
import selectors
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from socket import socket

import numpy as np
from PIL import Image
from samples import write_class_folders, write_encoder
from serving import Server, head, npy, reply_to, upload

import coverset

REQUESTS = 100_000
CLIENTS = 8


def send_all(server: Server, requests: list[bytes], count: int, clients: int) -> float:
    """Seconds. Bare sockets in one thread leave most of the two cores to the server."""
    waiting = selectors.DefaultSelector()
    sent = answered = 0

    def send(client: socket | None) -> None:
        nonlocal sent
        if client is None:
            client = server.connect()
            waiting.register(client, selectors.EVENT_READ, client)
        client.sendall(requests[sent % len(requests)])
        sent += 1

    start = time.perf_counter()
    for _ in range(clients):
        send(None)
    while answered < count:
        for key, _ in waiting.select():
            reply = key.data.recv(65536)
            assert reply.endswith(b"]}\n"), reply
            answered += 1
            if closed := b"Connection: close" in reply or sent >= count:
                waiting.unregister(key.data)
                key.data.close()
            if sent < count:
                send(None if closed else key.data)
    return time.perf_counter() - start


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def from_features(folder: Path) -> None:
    random = np.random.default_rng(0)
    labels = np.arange(1280) % 8
    rows = (random.normal(size=(1280, 768)) + 0.2 * random.normal(size=(8, 768))[labels]).astype(
        "f4"
    )
    model = coverset.ConformalClassifier().fit(rows[:280], labels[:280])
    model.save(folder / "features.cset")
    as_json = [json.dumps({"features": [row.tolist()]}).encode() for row in rows[280:]]
    as_npy = [npy(row[None]) for row in rows[280:]]
    alone = seconds(lambda: [model.predict_all(rows[i : i + 1]) for i in range(280, 1280)]) / 1000
    print(f"one row in Python: {alone * 1e3:.3f} ms")
    for name, bodies, options in (
        ("JSON", as_json, ()),
        (".npy", as_npy, ()),
        ("JSON, with a log", as_json, ("--log", folder / "log.jsonl")),
    ):
        requests = [head(len(body)) + body for body in bodies]
        with Server(folder / "features.cset", *options) as server:
            send_all(server, requests, 10_000, CLIENTS)
            wait, before = send_all(server, requests, 5000, 1) / 5000, server.megabytes()
            rate = REQUESTS / send_all(server, requests, REQUESTS, CLIENTS)
            print(
                f"{name}: {wait / alone:.2f} times that for a request,",
                f"{rate:.0f} a second; {before:.0f} MB, and {server.megabytes():.0f} MB at the end",
            )
    log = (folder / "log.jsonl").read_text().splitlines(keepends=True)
    with (folder / "long.jsonl").open("w") as file:
        file.write(log[0])
        file.writelines(
            re.sub('"key":"[^"]*', f'"key":"{i:016x}', log[1 + i % 1000]) for i in range(10**6)
        )
    taken = seconds(lambda: coverset.monitor(model, folder / "long.jsonl"))
    print(f"monitor, a million rows: {taken:.1f} s")


def under_strain(command: Path, folder: Path) -> None:
    """The clients are this benchmark's own, and so is the server."""
    model, log = folder / "tiny.cset", folder / "strain.jsonl"
    labelled, encoder = write_class_folders(folder / "labelled"), write_encoder(folder / "encoder")
    subprocess.run(
        [command, "fit", labelled, "--encoder", encoder, "-o", model],
        check=True,
        capture_output=True,
    )
    Image.new("1", (9000, 9000)).save(folder / "huge.png")
    image = labelled / "mel/0.png"
    with Server(model, "--log", log, program=command) as server, ExitStack() as stack:
        server.images(image)
        before = server.megabytes()
        for _ in range(100):
            stack.enter_context(server.connect())
        for _ in range(2):
            with server.connect() as impatient:
                impatient.sendall(upload(*[folder / "huge.png"] * 6))
                time.sleep(0.1)  # So that the work has begun.
        health = max(seconds(lambda: server.ask("/health")) for _ in range(20))
        answer = seconds(lambda: server.images(image))
        print(
            f"100 idle clients and 2 abandoned uploads: /health within {health * 1e3:.1f} ms,",
            f"an image in {answer * 1e3:.0f} ms; {before:.0f} MB before, and",
            f"{server.megabytes('VmHWM'):.0f} MB at the peak",
        )
    print(f"rows logged beside the 2 that were wanted: {len(log.read_text().splitlines()) - 3}")

    body = b'{"features": [[' + b"1," * 63_000_000 + b"1]]}"
    with Server(model, program=command) as server, ThreadPoolExecutor(4) as pool:

        def send(_: int) -> None:
            with server.connect() as client, suppress(ConnectionError):
                client.sendall(head(len(body)))
                client.sendall(body)
                reply_to(client)

        list(pool.map(send, range(4)))
        print(f"4 JSON bodies of 126 MB: {server.megabytes('VmHWM'):.0f} MB at the peak")


def from_images(command: Path, images: list[Path], folder: Path) -> None:
    for name, chosen in (("support", images[:20]), ("new", images[20:])):
        lines = [f"{path.resolve()},{'ab'[i % 2]}\n" for i, path in enumerate(chosen)]
        (folder / f"{name}.csv").write_text("path,label\n" + "".join(lines))
    new, model = images[20:], folder / "images.cset"

    def run(*words: object) -> None:
        subprocess.run(
            [command, *map(str, words), "--group-by", "none"], check=True, capture_output=True
        )

    run("fit", folder / "support.csv", "-o", model)
    taken = seconds(lambda: run("predict", model, folder / "new.csv"))
    print(f"the command: {len(new) / taken:.1f} images a second")
    with Server(model) as server, ThreadPoolExecutor(CLIENTS) as pool:
        taken = seconds(lambda: list(pool.map(server.images, new)))
    print(f"the server: {len(new) / taken:.1f} images a second")

    labels = ["a", "b"] * (len(new) // 2)
    support = new[: len(labels)], labels
    classifier = coverset.ConformalClassifier().fit(*support, group_by="none")
    predict = partial(classifier.predict_all, images[:1])
    alone = min(seconds(predict) for _ in range(3))
    first, *later = (seconds(partial(predict, explain=support)) / alone for _ in range(4))
    print(
        f"an image in Python, explained by {len(labels)}: {first:.0f} times as long as without,",
        f"and {min(later):.2f} times in later calls",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        from_features(Path(temporary))
        under_strain(Path(sys.argv[1]), Path(temporary))
        if len(sys.argv) > 2:
            from_images(
                Path(sys.argv[1]),
                sorted(Path(sys.argv[2]).rglob("*.jpg"))[::7][:320],
                Path(temporary),
            )
