"""Rows that are sent as .npy to a server on the loopback address."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from command_line import run
from samples import arrays, save
from serving import Server, array_form, cause, form, head, npy, reply_to

ROWS = arrays(40, 1)["features"]
NPY = {"Content-Type": "application/x-npy"}


@pytest.fixture
def server():
    run("fit", save("support.npz"), "-o", "model.cset")
    with Server("model.cset", "--log", "log.jsonl") as started:
        yield started


def header_of(shape, version=np.lib.format.write_array_header_1_0):
    file = io.BytesIO()
    version(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return file.getvalue()


def test_every_type_and_order_gets_the_answers_of_json(server):
    many = 20 * arrays(5000, 2)["features"]
    for kind in ("<f4", ">f4", "<f2", "<f8", ">f8", "<i2", "i1"):
        rows = many.astype(kind)
        expected = server.features(rows)
        for order in "CF":
            assert server.ask("/predict", npy(np.asarray(rows, order=order)), NPY) == expected


def test_many_rows_get_the_commands_answers(server):
    np.save("new.npy", arrays(1000, 2)["features"])
    run("predict", "model.cset", "new.npy", "-o", "expected.json")
    assert (
        server.ask("/predict", Path("new.npy").read_bytes()) == Path("expected.json").read_bytes()
    )


def test_every_way_of_sending_it_gets_the_answers_of_json(server):
    expected, whole = server.features(ROWS), npy(ROWS)
    assert server.ask("/predict", whole, {"Content-Type": "application/octet-stream"}) == expected
    assert server.ask("/predict", (whole[i : i + 1] for i in range(len(whole)))) == expected
    assert server.ask("/predict", *array_form({"features": ROWS})) == expected
    assert server.ask("/predict", npy(ROWS[None])) == expected
    second_version = header_of(ROWS.shape, np.lib.format.write_array_header_2_0)
    assert server.ask("/predict", second_version + ROWS.tobytes()) == expected


def test_names_come_beside_the_rows_in_a_form():
    sources = ["north", "süd"] * 60
    run("fit", save("s.npz", 120, source=sources), "--guarantee", "source", "-o", "model.cset")
    names = {"ids": range(100, 140), "groups": ["p1", ""] * 20, "sources": sources[:40]}
    names = {key: list(values) for key, values in names.items()}
    with Server("model.cset") as server:
        reply = server.ask("/predict", *array_form(names | {"features": ROWS}))
        assert reply == server.features(ROWS, **names)
        assert json.loads(reply)["rows"][1]["source"] == "süd"
        assert "`sources`" in cause(server.ask("/predict", npy(ROWS), status=422))


def test_probabilities_may_come_under_either_name():
    rows = np.random.default_rng(0).dirichlet([1] * 3, 60).astype("f4")
    np.savez("support.npz", probabilities=rows, labels=np.arange(60) % 3)
    run("fit", "support.npz", "-o", "model.cset")
    with Server("model.cset") as server:
        for name in ("features", "probabilities"):
            assert server.ask("/predict", *array_form({name: rows})) == server.features(rows)
        both = array_form({"features": rows, "probabilities": rows})
        assert "twice" in cause(server.ask("/predict", *both, status=400))


def test_a_bad_array_gets_its_cause_and_is_not_logged(server):
    whole = npy(ROWS)
    with_nan = np.where(np.arange(40)[:, None] == 7, np.nan, ROWS)
    features = ("features.npy", whole)
    cases = [
        ((b'{"features": [[1]]}', NPY), 400, "not a NumPy array"),
        ((b"", NPY), 400, "an .npy array"),
        ((b"\x93NUMPX" + whole[6:], {}), 400, "not a NumPy array"),
        ((whole[:-1], NPY), 400, "needs 3200 bytes, and it has 3199"),
        ((whole + b"\0", NPY), 400, "goes on past"),
        ((whole.replace(b"'shape'", b"'shope'"), NPY), 400, "damaged header"),
        ((npy(ROWS.astype(object)), NPY), 400, "pickled"),
        ((npy(ROWS.astype(complex)), NPY), 400, "real numbers"),
        ((npy(ROWS.astype(str)), NPY), 400, "text, not numbers"),
        ((npy(ROWS[0]), NPY), 400, "rows x width"),
        ((npy(ROWS[:0]), NPY), 400, "(0, 20)"),
        ((npy(ROWS[:, :3]), NPY), 422, "width 3"),
        ((npy(with_nan), NPY), 422, "row 7"),
        (array_form({"ids": ["a"]}), 400, "no array named `features`"),
        (array_form({"features": ROWS, "ids": ["a"]}), 400, "40 rows and 1 `ids`"),
        (array_form({"features": ROWS, "ids": ROWS}), 400, "one name for each row"),
        (array_form({"features": ROWS, "labels": range(40)}), 400, 'field "labels"'),
        (form(features, features), 400, "`features` twice"),
        (form(features, ("groups", "p7")), 400, "`groups` is damaged, or is not a NumPy array"),
        (form(features, ("group", "p7")), 400, "or only the .npy files"),
        (form(("a.png", b"x"), features), 400, "or only the .npy files"),
    ]
    for request, status, words in cases:
        assert words in cause(server.ask("/predict", *request, status=status)), words
    assert 'field "features"' in cause(server.ask("/preview", *form(features), status=400))
    for end in [*range(1, 140), len(whole) - 4]:
        assert "truncated" in cause(server.ask("/predict", whole[:end], NPY, status=400))
    assert not Path("log.jsonl").exists()


@pytest.mark.parametrize(
    ("shape", "status", "words"),
    [
        ((10_001, 20), 413, "10000 rows"),
        ((2**40, 20), 413, "10000 rows"),
        ((1, 10**9), 422, "needs width 20"),
        ((2**40, 2**40), 400, "impossible shape"),
    ],
)
def test_a_huge_array_is_refused_before_its_numbers_come(server, shape, status, words):
    with server.connect() as client:
        client.sendall(head(100_000_000) + header_of(shape))
        got, reply = reply_to(client)
    assert (got, words in cause(reply)) == (status, True), reply
