"""A model hub on loopback, for huggingface_hub to talk to."""

import contextlib
import hashlib
import http.server
import json
import threading
from pathlib import Path

COMMIT = "c" * 40


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        parts = self.path.split("?")[0].strip("/").split("/")
        is_api = parts[0] == "api"
        if len(parts) < 4:
            return self.answer(404)
        owner, name, *rest = parts[2:] if is_api else parts
        folder = Path(self.server.root, owner, name)
        if not folder.is_dir():
            return self.answer(401, **{"X-Error-Code": "RepoNotFound"})
        commit = rest[1] if rest[1:] and rest[1] != "main" else self.server.main
        if commit != self.server.main:
            folder = folder.with_name(f"{name}@{commit}")
        if not folder.is_dir():
            return self.answer(404, **{"X-Error-Code": "RevisionNotFound"})
        if is_api:
            files = [
                {"type": "file", "path": x.name, "size": x.stat().st_size, "oid": tag_of(x)}
                for x in folder.iterdir()
            ]
            about = {"id": f"{owner}/{name}", "sha": commit}
            about["siblings"] = [{"rfilename": x["path"]} for x in files]
            return self.answer(200, json.dumps(files if "tree" in rest else about).encode())
        if owner == "gated" and self.headers["Authorization"] != "Bearer granted":
            return self.answer(401, **{"X-Error-Code": "GatedRepo"})
        path = folder / rest[-1]
        if not path.exists():
            return self.answer(404, **{"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        if self.command == "GET":
            self.server.sent.append(path.name)
        if self.command == "GET" and path.name in self.server.failing:
            return self.answer(400)
        return self.answer(200, path.read_bytes(), ETag=tag_of(path), **{"X-Repo-Commit": commit})

    do_HEAD = do_GET  # noqa: N815

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def tag_of(path):
    return hashlib.sha1(path.read_bytes()).hexdigest()


@contextlib.contextmanager
def serving(root, monkeypatch):
    """Each folder owner/name under `root` is a model, and owner/name@commit an earlier one."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.sent, server.failing = Path(root).resolve(), [], set()
        server.main = COMMIT
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(Path("hub-cache").resolve()))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
