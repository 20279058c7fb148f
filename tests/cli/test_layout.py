"""The source keeps to the layout that docs/internals/architecture.md gives."""

import re

from command_line import ROOT, run

SOURCES = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".h", ".cpp"))
LAYOUT = (ROOT / "docs/internals/architecture.md").read_text().split("\n## ")[0]
ROWS = re.findall(r"^\| `src/(\w+)/` \|(.*)\|$", LAYOUT, re.M)
DEPTHS = {folder: depth for depth, (folder, _) in enumerate(ROWS)}
HOMES = {
    name: folder for folder, row in ROWS for name in re.findall(r"`(\w+\.h)`", row.split("|")[-1])
}


def folder_of(path):
    return path.relative_to(ROOT / "src").parts[0]


def included(path):
    return re.findall(r'^#include "(\w+)/([^"]+)"', path.read_text(), re.M)


def code_of(path):
    return re.sub(r"^\s*//.*|///<.*", "", path.read_text(), flags=re.M)


def test_every_folder_and_public_header_has_its_place():
    assert {folder_of(path) for path in SOURCES} == set(DEPTHS)
    assert {path.name for path in (ROOT / "include/coverset").iterdir()} == {*HOMES, "coverset.h"}


def test_includes_point_down():
    files = [(path, folder_of(path)) for path in SOURCES]
    files += [(ROOT / "include/coverset" / name, home) for name, home in HOMES.items()]
    upward = [
        f"{path.relative_to(ROOT)} includes {folder}/{name}"
        for path, own in files
        for folder, name in included(path)
        if DEPTHS.get(HOMES[name] if folder == "coverset" else folder, 99) < DEPTHS[own]
    ]
    assert upward == []


def test_public_headers_and_front_ends_include_nothing_private():
    for folder in ("include", "cli", "serve", "python/bindings"):
        for path in (ROOT / folder).rglob("*.*"):
            assert {folder for folder, _ in included(path)} <= {"coverset"}, path


def test_only_the_solvers_compare_with_a_particular_one():
    comparison = re.compile(r"[=!]=\s*Solver::|Solver::\w+\)?\s*[=!]=|case Solver::")
    others = [path for path in SOURCES if folder_of(path) != "solvers"]
    others += [*(ROOT / "cli").glob("*.*"), *(ROOT / "python/bindings").glob("*.*")]
    assert [path for path in others if comparison.search(code_of(path))] == []


def test_the_library_spells_no_flag_and_marks_only_real_options():
    commands = ["fit", "predict", "evaluate", "embed", "compare", "expert train", "split", "serve"]
    commands += ["label", "audit", "monitor"]
    helps = "".join(run(*command.split(), "--help").stdout for command in commands)
    flags = set(re.findall(r"--([a-z-]+)", helps))
    marked = set()
    for path in SOURCES:
        for text in re.findall(r'"(?:[^"\\\n]|\\.)*"', code_of(path)):
            assert not re.search(r"--[a-z]", text) or path.name == "page.cpp", (path, text)
            marked.update(name.replace("_", "-") for name in re.findall("\u2039([a-z_]+)", text))
    assert len(marked) > 30
    assert marked - flags == set()
