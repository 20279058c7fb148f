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
from pathlib import Path
from socket import socket

import numpy as np
from serving import Server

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
    bodies = [json.dumps({"features": [row.tolist()]}).encode() for row in rows[280:]]
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    requests = [head % len(body) + body for body in bodies]
    alone = seconds(lambda: [model.predict_all(rows[i : i + 1]) for i in range(280, 1280)]) / 1000
    print(f"one row in Python: {alone * 1e3:.3f} ms")
    for options in ((), ("--log", folder / "log.jsonl")):
        with Server(folder / "features.cset", *options) as server:
            send_all(server, requests, 10_000, CLIENTS)
            wait, before = send_all(server, requests, 5000, 1) / 5000, server.megabytes()
            rate = REQUESTS / send_all(server, requests, REQUESTS, CLIENTS)
            print(
                f"{'with' if options else 'without'} a log: {wait * 1e3:.3f} ms a request,",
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


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        from_features(Path(temporary))
        if len(sys.argv) > 2:
            from_images(
                Path(sys.argv[1]),
                sorted(Path(sys.argv[2]).rglob("*.jpg"))[::7][:320],
                Path(temporary),
            )
