"""Whatever a server on the loopback address is sent, it stays up and replies as it describes."""

import contextlib
import http.client
import json
import random
import socket
from pathlib import Path

import jsonschema
import pytest
from command_line import run
from samples import SIDE, write_class_folders, write_encoder
from serving import Server, form, head, npy, upload

WIDTH = 3 * SIDE * SIDE
TEXTS = [
    "",
    "a",
    "p7",
    "NA",
    'é"\\',
    "\0",
    "\r\n",
    "\u2039alpha\u203a",
    "{}",
    "%s",
    "=1+1",
    "x" * 5000,
]
NUMBERS = [0, -1, 1e-320, 3e38, 1e308, 2**64, -(2**63)]
ODD_HEADERS = [
    "Upgrade: h2c\r\nConnection: Upgrade",
    "Origin: null",
    "Host: other.example",
    "Range: bytes=0-1,1-2,0-",
    "Range: bytes=9-1",
    "Accept: ,;q=x",
    "Accept-Encoding: br, gzip",
    "Content-Length: -1",
    "Content-Length: 99999999999999999999999",
    "Content-Length: 1, 2",
    "Content-Type: multipart/form-data",
    'Content-Type: multipart/form-data; boundary="',
    "Content-Type: application/x-www-form-urlencoded",
    "Content-Encoding: identity, gzip",
    "Transfer-Encoding: chunked",
    "Transfer-Encoding: gzip",
    "Expect: 100-continue",
    "Expect: nothing",
    "Authorization: Bearer %",
    "Authorization:",
    "No colon",
    " Folded: line",
    "X-Forwarded-For: ,,",
    "Long: " + "x" * 9000,
]
ITEMS_OF_ARRAYS = {
    "ArrayOfRows": {"type": "array", "items": {"type": "number"}, "minItems": WIDTH},
    "ArrayOfNames": {"type": "string"},
}
HANDSHAKE = (
    "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw=="
)


class Described:
    """A server, and its own OpenAPI description."""

    def __init__(self, server):
        self.server = server
        self.api = json.loads(server.ask("/openapi.json"))
        self.operations = [
            (path, method) for path, methods in self.api["paths"].items() for method in methods
        ]
        self.image = Path("labelled/mel/0.png").read_bytes()

    def resolved(self, node):
        if "$ref" not in node:
            return node
        *_, kind, name = node["$ref"].split("/")
        return self.api["components"][kind][name]

    def value(self, schema, draw, count):
        """It fits the schema. Mostly, its lists also have the lengths that the predictor needs."""
        if "oneOf" in schema:
            return self.value(draw.choice(schema["oneOf"]), draw, count)
        name = schema.get("$ref", "").rpartition("/")[2]
        if items := ITEMS_OF_ARRAYS.get(name):
            whole = npy(
                [self.value(items, draw, count) for _ in range(count)][: draw.randint(1, 40)]
            )
            return whole if draw.random() < 0.9 else whole[: draw.randrange(200)]
        schema = self.resolved(schema)
        if schema["type"] == "object":
            return {
                name: self.value(own, draw, count)
                for name, own in schema["properties"].items()
                if name in schema["required"] or draw.random() < 0.4
            }
        if schema["type"] == "array":
            apt = WIDTH if schema["items"].get("type") == "number" else count
            length = (
                apt if draw.random() < 0.9 else max(schema.get("minItems", 0), draw.randint(0, 5))
            )
            return [self.value(schema["items"], draw, count) for _ in range(length)]
        if schema.get("format") == "binary":
            return self.image if draw.random() < 0.9 else self.image[: draw.randrange(300)]
        if schema["type"] == "integer":
            return draw.choice([draw.randrange(40), 2**31, 10**30])
        if schema["type"] == "number":
            return draw.gauss(0, 1) if draw.random() < 0.999 else draw.choice(NUMBERS)
        return draw.choice(TEXTS)

    def request(self, path, method, draw, more=""):
        operation, body, headers = self.api["paths"][path][method], b"", self.server.credentials
        for parameter in operation.get("parameters", []):
            path = path.format(**{parameter["name"]: self.value(parameter["schema"], draw, 1)})
        if "requestBody" in operation:
            kind, media = draw.choice(list(operation["requestBody"]["content"].items()))
            value = self.value(media["schema"], draw, draw.randint(1, 4))
            if kind == "application/json":
                body, own = json.dumps(value).encode(), {"Content-Type": kind}
            elif kind == "application/x-npy":
                body, own = value, {"Content-Type": kind}
            elif "features" in value:
                body, own = form(*[(f"{name}.npy", array) for name, array in value.items()])
            else:
                body, own = form(*[(name, x) for name, several in value.items() for x in several])
            headers = headers | own | {"Content-Length": len(body)}
        lines = [f"{method.upper()} {path} HTTP/1.1", more, "Host: localhost"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join([*filter(None, lines), "", ""]).encode() + body

    def status_of(self, request, path, method, cut=False):
        """None if the server only closed the connection."""
        with self.server.connect() as client, contextlib.suppress(ConnectionError):
            client.sendall(request)
            if cut:
                with contextlib.suppress(OSError):
                    client.shutdown(socket.SHUT_WR)
            reply = http.client.HTTPResponse(client)
            reply.begin()
            body = reply.read()
            described = self.api["paths"][path][method]["responses"][str(reply.status)]
            kind = reply.headers.get_content_type()
            schema = self.resolved(described)["content"][kind]["schema"]
            if kind == "application/json":
                whole = schema | {"components": self.api["components"]}
                jsonschema.Draft202012Validator(whole).validate(json.loads(body))
            return reply.status
        return None


@pytest.fixture
def described():
    run("fit", write_class_folders("labelled"), "--encoder", write_encoder("e"), "-o", "model.cset")
    with Server("model.cset", "--explain", "labelled", "--log", "log.jsonl") as server:
        yield Described(server)
        server.ask("/health")


def test_requests_that_the_description_allows(described):
    draw = random.Random(0)
    for operation in described.operations:
        requests = [described.request(*operation, draw) for _ in range(150)]
        statuses = {described.status_of(request, *operation) for request in requests}
        assert 200 in statuses, operation
        assert statuses <= {200, 400, 404, 422}, operation
    run("monitor", "model.cset", "log.jsonl")


@pytest.mark.parametrize("more", ["", "\r\nOrigin: http://site.example", "\r\nAuthorization: no"])
def test_a_websocket_handshake_is_refused(described, more):
    request = described.request("/about", "get", random.Random(0), HANDSHAKE + more)
    assert described.status_of(request, "/about", "get") in (400, 401, 403)


def test_odd_headers(described):
    draw = random.Random(1)
    for operation in described.operations:
        for header in [*ODD_HEADERS, HANDSHAKE]:
            request = described.request(*operation, draw, header)
            assert (described.status_of(request, *operation, cut=True) or 0) < 500, header


def test_requests_that_are_cut_anywhere_are_not_logged(described):
    token = f"Authorization: {described.server.credentials['Authorization']}\r\n"
    row = json.dumps({"features": [[1] * WIDTH]}).encode()
    image = upload(("a.png", described.image)).replace(b"Host:", token.encode() + b"Host:")
    array = npy([[1.0] * WIDTH])
    for whole in (head(len(row), token) + row, head(len(array), token) + array, image):
        for end in [*range(1, len(whole), 7), len(whole) - 1]:
            status = described.status_of(whole[:end], "/predict", "post", cut=True)
            assert status in (None, 400), whole[:end]
    assert not Path("log.jsonl").exists()


def test_requests_with_changed_bytes(described):
    draw = random.Random(2)
    for _ in range(1500):
        operation = draw.choice([*described.operations, *[("/predict", "post")] * 6])
        request = bytearray(described.request(*operation, draw))
        first_line = request.index(b"\n") + 1
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(first_line, min(len(request), draw.choice([400, 10**6])))
            request[at : at + draw.randrange(3)] = draw.choice(
                [b"\0", b"\r\n", b'"', b"%", b"\xff"]
            )
        assert (described.status_of(request, *operation, cut=True) or 0) < 500, request[:500]
