import os
from pathlib import Path

import pytest

# Keep downloaded models where they are, though each test gets a cache folder of its own.
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
os.environ.setdefault("HF_HOME", str(USER_CACHE / "huggingface"))


@pytest.fixture(autouse=True)
def _own_folder_and_cache(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
