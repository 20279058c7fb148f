"""A message gives the file and the cause in coverset's words, and users' text stays text."""

import gzip
import os
import re
import zipfile
from pathlib import Path

from command_line import ROOT, refused, run
from samples import save, table


def test_a_missing_temporary_folder_is_named():
    run("fit", save("rows.npz"), "-o", "m.cset")
    lost = os.environ | {"TMPDIR": "nowhere"}
    result = refused("predict", "m.cset", "rows.npz", env=lost, saying=["nowhere", "TMPDIR"])
    assert "filesystem" not in result.stderr


def test_damaged_packed_files_are_called_that():
    packed = bytearray(gzip.compress(table().to_csv(index=False).encode()))
    packed[40:60] = bytes(20)
    Path("rows.csv.gz").write_bytes(packed)
    with zipfile.ZipFile(save("whole.npz")) as whole, zipfile.ZipFile("rows.npz", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: 60 if name == "features.npy" else None])
    for name, cause in (("rows.csv.gz", "damaged"), ("rows.npz", "truncated")):
        said = refused("fit", name, "-o", "m.cset", saying=[name, cause]).stderr
        assert not re.search("zlib|No error", said)


def test_a_name_that_looks_like_a_marked_option_stays_as_it_is():
    name = "\u2039alpha\u203a"
    fitted = run("fit", save(f"{name}.npz", 12, classes=[name, "b", "c"]), "-o", "m.cset")
    assert name in fitted.stdout + fitted.stderr
    refused("predict", "m.cset", f"{name}.npz", "--alpha", "x=0.1", saying=[name])
    refused("predict", "m.cset", f"{name}.csv", saying=[f"{name}.csv"])


def test_every_literal_that_marks_an_option_is_sealed():
    """Unsealed, it would reach the user with its marks. `fail` seals its own first literal."""
    literal = r"""(?:\s*"(?:[^"\\\n]|\\.)*")+"""
    token = re.compile(
        rf"""//.*|'(?:\\.|[^'\\])'|R"(\w*)\((?s:.*?)\)\1"|(\bfail(?:<[\w:]+>)?\()?({literal})(_marked)?"""
    )
    folders = ("src", "cli", "serve", "python/bindings")
    marked = [
        (path.name, text, bool(failing or suffix))
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cpp", ".h")
        for _, failing, text, suffix in token.findall(path.read_text())
        if "\u2039" in text or "\u203a" in text
    ]
    assert len(marked) > 100
    assert [x for x in marked if not x[2]] == []
