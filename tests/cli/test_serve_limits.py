"""No client of a server on the loopback address can keep the others from it."""

import contextlib
import functools
import io
import json
import select
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import run
from PIL import Image
from samples import SIDE, write_class_folders, write_encoder
from serving import PATIENCE, Server, cause, head, reply_to, upload

LOG = Path("log.jsonl")
ROW = np.ones((1, 3 * SIDE * SIDE))
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture
def server():
    run("fit", write_class_folders("labelled"), "--encoder", write_encoder("e"), "-o", "model.cset")
    with Server("model.cset", "--log", LOG, "--threads", 1) as started:
        yield started


@pytest.fixture
def connect(server):
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(server.connect())


@functools.cache
def huge_image():
    """Of 81 million pixels, in a small file."""
    file = io.BytesIO()
    Image.new("1", (9000, 9000)).save(file, "PNG")
    return "huge.png", file.getvalue()


def with_news(clients, wait=0):
    """Those that have a reply, or were closed."""
    polling = select.poll()
    for client in clients:
        polling.register(client, select.POLLIN)
    ready = dict(polling.poll(wait * 1000))
    return [client for client in clients if client.fileno() in ready]


def logged_ids():
    return [json.loads(line)["id"] for line in LOG.read_text().splitlines()[1:]]


def test_idle_clients_and_abandoned_uploads_keep_nobody_out(server, connect):
    idle = [connect() for _ in range(100)]
    for client in idle:
        client.sendall(head(10)[:20])
    for _ in range(2):
        with server.connect() as impatient:
            impatient.sendall(upload(*[huge_image()] * 6))
    server.ask("/health")
    assert not with_news(idle), "it answered only once the idle ones had timed out"
    server.images(Path("labelled/mel/0.png"))
    patience = time.monotonic() + PATIENCE
    while server.metrics().get('coverset_requests_total{code="408"}') != 2:
        assert time.monotonic() < patience, server.metrics()
        assert logged_ids() == ["0.png"]
        time.sleep(0.02)
    assert logged_ids() == ["0.png"]


def test_the_longest_idle_connection_gives_way(server, connect):
    idle = []
    for _ in range(600):
        idle.append(connect())
        idle[-1].sendall(HEALTH)
        assert reply_to(idle[-1])[0] == 200
    server.features(ROW)
    assert idle[0].recv(1) == b""
    assert len(with_news(idle)) >= 600 - 512


def test_a_request_has_a_limit_of_pixels(server):
    assert "limit of 500000000" in cause(server.images(*[huge_image()] * 7, status=413))
    assert not LOG.exists()


def test_rows_of_another_width_are_refused_before_the_rest_is_sent(connect):
    client = connect()
    client.sendall(head(126_000_000) + b'{"features": [[' + (b"1," * 500 + b"1], [") * 70)
    status, reply = reply_to(client)
    assert status == 422
    assert "width 501" in cause(reply)


def test_numbers_that_arrive_in_parts_take_no_more_memory(server):
    body = json.dumps({"features": (ROW / 3).tolist()}).encode()
    server.ask("/predict", body)
    before = server.megabytes("VmPeak")
    server.ask("/predict", (bytes([x]) for x in body))
    assert server.megabytes("VmPeak") < before + 1000


def test_bodies_share_a_limit_of_memory(server, connect):
    whole = upload(("large.png", bytes(110_000_000)))
    clients = [connect() for _ in range(5)]
    for start in range(0, len(whole) - 1_000_000, 1_000_000):
        for client in set(clients) - set(with_news(clients)):
            with contextlib.suppress(ConnectionError):
                client.sendall(whole[start : start + 1_000_000])
    status, reply = reply_to(with_news(clients, 60)[0])
    assert status == 429
    assert "limit of 512 MB" in cause(reply)
    server.features(ROW)


def test_headers_have_a_limit(connect):
    client = connect()
    client.sendall(head(2, f"Padding: {'x' * 8000}\r\n" * 9))
    status, reply = reply_to(client)
    assert status == 400
    assert "limit of 64000 bytes" in cause(reply)


def test_a_small_request_passes_a_queue_of_large_ones(server, connect):
    request = upload(*[huge_image()] * 2)
    large = [connect() for _ in range(220)]
    for client in large:
        client.sendall(request)
    status, reply = reply_to(with_news(large, 60)[0])
    assert status == 429
    assert "limit of 200" in cause(reply)
    server.images(Path("labelled/mel/0.png"))
    assert logged_ids().index("0.png") <= 10 * 2
