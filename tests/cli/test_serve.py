"""The server, which each test starts itself on the loopback address."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dicom_files
import numpy as np
import pytest
import tifffile
from command_line import BIN, refused, run
from samples import arrays, save, write_class_folders, write_encoder
from serving import Server, cause, form, head

TOKEN = "a-token-of-enough-length"
ROWS = arrays(40, 1)["features"]


def by_the_command(*words):
    run("predict", "model.cset", *words, "-o", "expected.json")
    return Path("expected.json").read_bytes()


@pytest.fixture
def on_features():
    run("fit", save("support.npz"), "-o", "model.cset")
    np.save("new.npy", ROWS)


@pytest.fixture
def images():
    run("fit", write_class_folders("labelled"), "--encoder", write_encoder("e"), "-o", "model.cset")
    return sorted(write_class_folders("new", 2, 1).glob("mel/*"))


@pytest.mark.usefixtures("on_features")
@pytest.mark.parametrize(
    "options",
    [(), ("--alpha", "0.2,mel=0.3", "--plain-sets", "--smooth", "--explain", "support.npz")],
)
def test_its_answers_are_the_commands_also_in_parallel_and_after_bad_requests(options):
    whole = by_the_command("new.npy", *options)
    lines = [line.rstrip(b",") for line in whole.splitlines()[1:-1]]
    with Server("model.cset", *options) as server:

        def one_row(i):
            server.ask("/predict", "{", status=400)
            return server.features(ROWS[i : i + 1], ids=[i]).splitlines()[1]

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(one_row, range(len(ROWS)))) == lines
        assert server.features(ROWS) == whole
        name = 'é"\\' * 1000
        assert json.loads(server.features(ROWS[:1], ids=[name]))["rows"][0]["id"] == name


def test_images_and_dicom_get_the_commands_answers_and_are_not_kept(images, tmp_path):
    Path("new/mel").rename("upload")
    pixels = np.random.default_rng(0).integers(0, 4000, (14, 16), np.uint16)
    dicom_files.write("upload/2", pixels, PatientID="secret-patient")
    tifffile.imwrite("upload/3.tif", pixels)
    files = sorted(Path("upload").iterdir())
    (temporary := tmp_path / "temporary").mkdir()
    with Server("model.cset", env=os.environ | {"TMPDIR": str(temporary)}) as server:
        assert server.images(*files) == by_the_command("upload")
        assert server.ask("/preview", *form(files[2])).startswith(b"\xff\xd8")
        server.images(("secret-name.png", b"not an image"), status=422)
        held = [
            os.readlink(x) for x in Path(f"/proc/{server.process.pid}/fd").glob("*") if x.exists()
        ]
        assert not [name for name in held if "upload" in name]
        assert b"secret" not in server.ask("/metrics")
    assert not list(temporary.glob("coverset*"))
    assert "secret" not in server.printed


def test_a_request_cannot_name_a_file_on_the_server(images):
    path = str(images[0].resolve())
    with Server("model.cset") as server:
        assert "is not a JPEG" in cause(server.images((path, b""), status=422))
        assert "is not a JPEG" in cause(server.images(("image", path), status=422))
        server.images(("list.csv", f"path\n{path}\n".encode()), status=422)
        server.ask("/predict", json.dumps({"path": path}), status=400)
        for other in ("/../model.cset", "/model.cset", "/support/0"):
            server.ask(other, status=404)
        name = "../<script>x</script>.png"
        assert json.loads(server.images((name, images[0].read_bytes())))["rows"][0]["id"] == name


@pytest.mark.usefixtures("on_features")
def test_bad_json_gets_its_cause():
    row = ROWS[0].tolist()
    cases = [
        ('{"features": [[1, 2', 400, "not valid JSON"),
        (json.dumps({"features": [row]}) + "x", 400, "not valid JSON"),
        ("[" * 100_000, 400, "is a list"),
        ({"features": [[1, 2, 3]]}, 422, "width 3"),
        ({"features": [row, row[1:]]}, 400, "row 1"),
        ({"features": row}, 400, "list of rows"),
        ({"features": [[*row[1:], None]]}, 400, "null at row 0"),
        ({"features": [[*row[1:], 1e39]]}, 422, "row 0"),
        ({"features": [[0] * 20]}, 422, "row 0"),
        ({"features": []}, 400, "no rows"),
        ({"feature": [row]}, 400, "Did you mean features?"),
        ({"features": [row], "ids": ["a", "b"]}, 400, "1 rows and 2 `ids`"),
        ({"features": [[1]] * 10_001}, 413, "10000 rows"),
    ]
    with Server("model.cset", "--log", "log.jsonl") as server:
        for body, status, words in cases:
            text = body if isinstance(body, str) else json.dumps(body)
            assert words in cause(server.ask("/predict", text, status=status)), body
        assert "encoder" in cause(server.images(("a.png", b"x"), status=422))
        server.ask("/predict", status=405)
        assert not Path("log.jsonl").exists()


def test_a_request_with_an_unreadable_image_or_a_slide_logs_nothing(images):
    tifffile.imwrite(
        "slide.tif",
        np.zeros((4096, 4096, 3), np.uint8),
        tile=(512, 512),
        compression="zlib",
        resolution=(20_000, 20_000),
        resolutionunit="CENTIMETER",
    )
    with Server("model.cset", "--log", "log.jsonl") as server:
        cut = ("cut.png", images[0].read_bytes()[:90])
        assert "cut.png" in cause(server.images(images[0], cut, status=422))
        assert "whole slide" in cause(server.images(Path("slide.tif"), status=422))
        assert "100 images" in cause(server.images(*[images[0]] * 101, status=413))
        assert "`colour`" in cause(server.images(images[0], ("colour", "red"), status=400)).replace(
            '"', "`"
        )
        server.images(*images, ("group", "p7"))
    logged = [json.loads(line) for line in Path("log.jsonl").read_text().splitlines()[1:]]
    assert [(row["id"], row["group"]) for row in logged] == [("0.png", "p7"), ("1.png", "p7")]


@pytest.mark.usefixtures("on_features")
def test_sources_and_patients_come_with_the_request():
    sources = ["north", "south"] * 60
    run("fit", save("s.npz", 120, source=sources), "--guarantee", "source", "-o", "model.cset")
    with Server("model.cset") as server:
        assert "`sources`" in cause(server.features(ROWS, status=422))
        expected = by_the_command(save("n.npz", 40, 1, labels=None, source=sources[:40]))
        assert server.features(ROWS, sources=sources[:40]) == expected
        named = {"ids": [f"TCGA-ZZ-000{i % 3}-0{i}" for i in range(40)]}
        expected = by_the_command(save("n.npz", 40, 1, labels=None, source=sources[:40], **named))
        assert server.features(ROWS, sources=sources[:40], **named) == expected
    groups = [f"p{i % 60}" for i in range(120)]
    run("fit", save("s.npz", 120, group=groups), "--per", "group", "-o", "model.cset")
    with Server("model.cset") as server:
        expected = by_the_command(save("n.npz", 40, 1, labels=None, group=["a", "b"] * 20))
        assert server.features(ROWS, groups=["a", "b"] * 20) == expected


@pytest.mark.usefixtures("on_features")
def test_another_site_in_the_browser_cannot_ask():
    with Server("model.cset") as server:
        own = f"localhost:{server.port}"
        server.features(ROWS, headers={"Host": own, "Origin": f"http://{own}"})
        for headers in (
            {"Host": f"site.example:{server.port}"},
            {"Host": "127.0.0.1.site.example"},
            {"Origin": "http://site.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert next(iter(headers)) in cause(server.features(ROWS, 403, headers))
            server.ask("/", headers=headers, status=403)
        assert "Access-Control-Allow-Origin" not in server.headers


@pytest.mark.usefixtures("on_features")
def test_the_token():
    serve = ("serve", "model.cset")
    refused(*serve, "--host", "0.0.0.0", saying=["needs a token"], status=2, timeout=60)
    refused(*serve, "--allow-host", "name.example", saying=["needs a token"], status=2, timeout=60)
    assert TOKEN not in run(*serve, f"--token={TOKEN}", status=2).stderr
    short = os.environ | {"COVERSET_TOKEN": "short"}
    refused(*serve, env=short, saying=["at least 16"], status=2, timeout=60)
    Path("token").write_text(TOKEN + "\n")
    right = {"Authorization": f"Bearer {TOKEN}"}
    with Server("model.cset", "--token-file", "token", "--allow-host", "name.example") as server:
        assert "missing" in cause(server.features(ROWS, 401))
        for wrong in (TOKEN[:-1], TOKEN * 2, TOKEN.upper(), ""):
            server.features(ROWS, 401, {"Authorization": f"Bearer {wrong}"})
        for path in ("/metrics", "/about", "/support/0", f"/about?token={TOKEN}"):
            server.ask(path, status=401)
        server.features(ROWS, headers=right | {"Origin": "https://name.example"})
        server.features(ROWS, 403, right | {"Host": "other.example"})
        assert json.loads(server.ask("/health")) == {"status": "ok"}
    assert TOKEN not in server.printed


@pytest.mark.usefixtures("on_features")
def test_a_port_in_use_and_another_predictors_log():
    with Server("model.cset", "--log", "log.jsonl") as server:
        server.features(ROWS)
        refused("serve", "model.cset", "--port", server.port, saying=["already in use"], timeout=60)
    run("fit", save("other.npz", seed=5), "-o", "other.cset")
    refused(
        "serve",
        "other.cset",
        "--port",
        0,
        "--log",
        "log.jsonl",
        saying=["another predictor"],
        timeout=60,
    )


@pytest.mark.usefixtures("on_features")
def test_a_large_body_is_refused_unread_and_a_slow_client_is_dropped():
    with Server("model.cset") as server:
        for more in ("", "Expect: 100-continue\r\n"):
            with server.connect() as client:
                client.sendall(head(128_000_001, more))
                assert re.match(rb"HTTP/1.1 413 .*limit of 128 MB", client.recv(4096), re.S)
        with server.connect() as slow, pytest.raises(ConnectionError):  # noqa: PT012
            for byte in head(10, "Padding: " + "x" * 200):
                slow.sendall(bytes([byte]))
                server.ask("/health")
                time.sleep(0.2)


@pytest.mark.usefixtures("on_features")
def test_sigterm_finishes_the_request_in_hand():
    body = json.dumps({"features": ROWS.tolist()}).encode()
    with Server("model.cset") as server, server.connect() as client:
        client.sendall(head(len(body), "Expect: 100-continue\r\nConnection: close\r\n"))
        assert b"100 Continue" in client.recv(100)
        server.process.send_signal(signal.SIGTERM)
        with contextlib.suppress(ConnectionError):
            while True:
                server.connect().close()
                time.sleep(0.01)
        client.sendall(body)
        assert client.makefile("rb").read().endswith(by_the_command("new.npy"))
        server.process.wait(60)


def test_metrics_alarms_and_the_description_match_the_answers():
    classes = ['a"b', "c\\d", "e"]
    run("fit", save("support.npz", 150, classes=classes), "-o", "model.cset")
    with Server("model.cset", "--explain", "support.npz") as server:
        at_first = server.metrics()
        rows = json.loads(server.features(ROWS, groups=list(range(40))))["rows"]
        assert "Coverset-Alarm" not in server.headers
        rows += json.loads(server.features(-ROWS))["rows"]
        assert server.headers["Coverset-Alarm"] == "shift"
        server.ask("/nowhere", status=404)
        metrics = server.metrics()
        api = json.loads(server.ask("/openapi.json"))
        for path, methods in api["paths"].items():
            if "get" in methods and "{" not in path:
                server.ask(path)
    decisions = [row["decision"] for row in rows]
    for name in [*classes, "review"]:
        counted = metrics[f"coverset_decisions_total{{decision={json.dumps(name)}}}"]
        assert counted == decisions.count(name)
    assert metrics["coverset_rows_total"] == 80
    assert metrics['coverset_requests_total{code="404"}'] == 1
    assert metrics['coverset_answer_seconds_bucket{le="+Inf"}'] == 2
    # Prometheus's increase() misses the first count of a series that was absent before.
    new = metrics.keys() - at_first.keys()
    assert all(name.startswith("coverset_requests_total") for name in new), new
    assert not any(at_first[name] for name in at_first if "alarm" in name)
    described = api["components"]["schemas"]["Answer"]
    assert set(described["required"]) <= set(rows[0]) <= set(described["properties"])


def test_a_server_that_can_show_patients_makes_its_own_token(images):
    with Server("model.cset", "--explain", "labelled") as server:
        assert server.ask("/support/0").startswith(b"\xff\xd8")
        server.images(images[0])
        own, server.credentials = server.credentials, {}
        server.ask("/support/0", status=401)
        server.images(images[0], status=401)
    assert own["Authorization"].split()[1] not in server.printed
    with Server("model.cset", "--explain", "labelled") as again:
        again.ask("/support/0", headers=own, status=401)


@pytest.mark.usefixtures("on_features")
def test_a_token_that_is_printed_to_a_file_is_its_owners_alone():
    output = Path("job.out")
    words = [BIN / "coverset", "serve", "model.cset", "--explain", "support.npz", "--port", "0"]
    with output.open("w") as file:
        output.chmod(0o644)
        with subprocess.Popen(words, stdout=file) as process:
            while not output.stat().st_size:
                assert process.poll() is None
                time.sleep(0.01)
            process.terminate()
    assert "#token=" in output.read_text()
    assert output.stat().st_mode & 0o777 == 0o600


@pytest.mark.usefixtures("on_features")
def test_an_empty_token_is_an_error():
    serve = ("serve", "model.cset", "--port", 0)
    empty = os.environ | {"COVERSET_TOKEN": ""}
    refused(*serve, env=empty, saying=["COVERSET_TOKEN", "empty"], status=2, timeout=20)
    Path("token").write_text("\n")
    refused(*serve, "--token-file", "token", saying=["holds no token"], timeout=20)


def test_an_uploads_id_is_its_whole_name(images):
    sent = {
        "patient=17_eye=L.jpg": "patient=17_eye=L.jpg",
        "a; name=b.png": "a; name=b.png",
        "100%25 é.png": "100%25 é.png",
        "as a browser %22quotes%22.png": 'as a browser "quotes".png',
        r"as \"others\" do.png": 'as "others" do.png',
        r"C:\scans\1.png": r"C:\scans\1.png",
    }
    with Server("model.cset") as server:
        reply = server.images(*[(name, images[0].read_bytes()) for name in sent])
    assert [row["id"] for row in json.loads(reply)["rows"]] == list(sent.values())


@pytest.mark.usefixtures("on_features")
def test_what_windows_clients_send_is_accepted():
    body, expected = json.dumps({"features": ROWS.tolist()}), by_the_command("new.npy")
    with Server("model.cset") as server:
        assert server.ask("/predict", body.encode("utf-8-sig")) == expected
        assert server.ask("/predict", body, {"Content-Encoding": "identity"}) == expected
        assert server.ask("/predict", (bytes([x]) for x in body.encode("utf-8-sig"))) == expected
        server.ask("/predict", body, {"Content-Encoding": "gzip"}, status=415)


@pytest.mark.usefixtures("on_features")
def test_it_is_unwell_while_its_log_cannot_be_written():
    with Server("model.cset", "--log", "log.jsonl") as server:
        server.features(ROWS)
        before, unlimited = Path("log.jsonl").read_bytes(), resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (len(before) + 50, unlimited))
        server.features(ROWS, 500)
        assert "log cannot be written" in cause(server.ask("/health", status=503))
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        server.ask("/health")
        assert Path("log.jsonl").read_bytes() == before
        server.features(ROWS)
