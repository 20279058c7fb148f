"""Starts `coverset serve` or `label` on a free port of the loopback address, and talks to it."""

import http.client
import io
import json
import re
import socket
import subprocess
from pathlib import Path

import numpy as np
from command_line import BIN

BOUNDARY = "a-boundary-that-no-file-holds"
PATIENCE = 300  # Seconds, for a sanitized server on a busy machine.


def form(*parts):
    """Each part is a path, (file name, bytes), or (field, text). A file whose name ends in .npy is
    sent as the field of that name, and any other as an image."""
    body = b""
    for part in parts:
        name, content = (part.name, part.read_bytes()) if isinstance(part, Path) else part
        is_field = isinstance(content, str)
        field = name.removesuffix(".npy") if name.endswith(".npy") else "image"
        names = f'name="{name}"' if is_field else f'name="{field}"; filename="{name}"'
        body += f"--{BOUNDARY}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode()
        body += (content.encode() if is_field else content) + b"\r\n"
    headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
    return body + f"--{BOUNDARY}--\r\n".encode(), headers


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def array_form(arrays):
    return form(*[(f"{name}.npy", npy(array)) for name, array in arrays.items()])


def head(length, more="", path="/predict"):
    headers = f"Host: localhost\r\nContent-Length: {length}\r\n{more}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode()


def upload(*parts):
    """A whole request."""
    body, headers = form(*parts)
    return head(len(body), f"Content-Type: {headers['Content-Type']}\r\n") + body


def cause(reply):
    return json.loads(reply)["error"]


def reply_to(client):
    reply = http.client.HTTPResponse(client)
    reply.begin()
    return reply.status, reply.read()


class Server:
    def __init__(self, *words, program=BIN / "coverset", command="serve", **options):
        words = [program, command, *map(str, words), "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(words, text=True, **pipes, **options)
        line = self.process.stdout.readline()
        assert line.startswith("Listening on http://127.0.0.1:"), self.process.communicate()
        self.link = line.split()[-1]
        self.url, _, token = self.link.partition("#token=")
        self.credentials = {"Authorization": f"Bearer {token}"} if token else {}
        self.port = int(self.url.rstrip("/").rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.printed = "".join(self.process.communicate(timeout=PATIENCE))
        finally:
            self.process.kill()
        assert self.process.returncode == 0, self.printed

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)

    def ask(self, path, body=None, headers=(), status=200):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(
            "GET" if body is None else "POST", path, body, self.credentials | dict(headers)
        )
        reply = connection.getresponse()
        text = reply.read()
        connection.close()
        assert reply.status == status, text
        self.headers = reply.headers
        return text

    def features(self, rows, status=200, headers=(), **more):
        return self.ask("/predict", json.dumps({"features": rows.tolist()} | more), headers, status)

    def images(self, *parts, status=200):
        return self.ask("/predict", *form(*parts), status)

    def metrics(self):
        lines = re.findall(r"^(coverset_.*) (\S+)$", self.ask("/metrics").decode(), re.M)
        return {name: float(value) for name, value in lines}

    def megabytes(self, measure="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{measure}:")[1].split()[0]) / 1024


class LabelServer(Server):
    def __init__(self, *words, **options):
        super().__init__(*words, command="label", **options)

    def cases(self):
        return json.loads(self.ask("/cases"))

    def label(self, row, label, seen="", status=200):
        body = json.dumps({"row": row, "seen": seen, "label": label})
        return json.loads(self.ask("/label", body, status=status))

    def label_by_folders(self):
        for row, case in enumerate(self.cases()["cases"]):
            assert case["label"] or self.label(row, case["id"].split("/")[0])["saved"]
