"""Every example in the README and docs/ runs, and every link resolves.

tests/manual_inputs.py makes the files that the examples name. tests/export/test_manual.py has the
examples that need PyTorch.
"""

import contextlib
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import BIN, ROOT, rows_of, run
from manual import PAGES, anchors_of, examples_of, links_of, prose_of
from manual_inputs import SITES, provide_inputs, set_up
from serving import LabelServer, Server, form

# These take minutes and a network, so tests/packages runs them, in the test that is named.
INSTALLERS = {
    r"micromamba create .*dist/channel": "test_the_conda_package",
    r"pip install dist/": "test_the_wheel",
    r"micromamba (env create|run .*pip install)": "test_pip_from_git_with_conda_forges_libraries",
    r'apt-get install |pip install "git\+file': "test_pip_from_git_with_debians_libraries",
    r"cmake (-S|--build|--install) ": "test_cmake_install",
}


def is_make_target(name):
    return re.search(rf"^{name}:", (ROOT / "Makefile").read_text(), re.M)


def in_shell(example):
    result = run("-o", "pipefail", "-ec", example.code, program="bash")
    assert "does not hold" not in result.stderr

    # The pages show real data's figures, so only the wording of a "Name: ..." line can be held.
    def wording(line):
        return re.sub(r"\d+(\.\d+)?", "0", line.strip())

    printed = [wording(line) for line in (result.stdout + result.stderr).splitlines()]
    for line in example.shown:
        assert not re.match(r"[A-Z][\w -]+: ", line) or wording(line) in printed, result.stdout


def with_coverset(example):
    """A server gets a free port, which `with_curl` then uses."""
    if example.words[1] == "label":
        with LabelServer(*example.words[2:]) as server:
            return server.label_by_folders()
    if example.words[1] != "serve":
        return in_shell(example)
    assert example.words[-1] == "&"
    return Server(*example.words[2:-1])


def with_curl(example, server):
    """With the options of curl that the pages use."""
    _, *options, url = example.words
    assert (options[:2] == ["-H", "@header.txt"]) == bool(server.credentials)
    options = options[2:] if server.credentials else options
    if options[0] == "--data-binary":
        (file,) = options[1:]
        request = (Path(file[1:]).read_bytes(), {})
    else:
        assert set(options[::2]) == {"-F"}
        fields = [text.split("=") for text in options[1::2]]
        request = form(*[Path(value[1:]) if value[0] == "@" else (x, value) for x, value in fields])
    reply = server.ask(url.removeprefix("http://127.0.0.1:8000"), *request)
    assert json.loads(reply)["rows"][0]["set"]


def with_make(example):
    assert is_make_target(example.words[1])


def without_a_gpu(example):
    """The ordinary build takes the options, and gets as far as looking for CUDA."""
    assert "CUDA" in run(*example.words[1:], status=1).stderr


PROGRAMS = {
    "coverset": with_coverset,
    "cp": in_shell,
    "export": in_shell,
    "make": with_make,
    "build-cuda/bin/coverset": without_a_gpu,
}


def run_command(example, servers, stack):
    if example.words[0] == "curl":
        with_curl(example, servers[-1])
        return
    for pattern, test in INSTALLERS.items():
        if re.match(pattern, example.code):
            assert f"def {test}(" in (ROOT / "tests/packages/test_packages.py").read_text()
            return
    assert example.words[0] in PROGRAMS, f"add a way to run this to PROGRAMS: {example.code}"
    if server := PROGRAMS[example.words[0]](example):
        servers.append(stack.enter_context(server))


def check_cpp(blocks):
    """They compile, as the body of one function. Linking and running are left to core_tests."""
    lines = "".join(blocks).splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    body = [line for line in lines if line not in includes]
    Path("page.cpp").write_text("\n".join([*includes, "void page() {", *body, "}"]))
    options = ("-std=c++20", "-fsyntax-only", "-I", ROOT / "include", "-I", ROOT / "build/include")
    run(*options, "page.cpp", program=Path(sys.prefix, "bin/c++"))


def table_at(path):
    return rows_of(Path(path).read_text())


def after_triage(_):
    assert "are cleared of cancer" in Path("triage.html").read_text()
    assert {row["decision"] for row in table_at("decisions.csv")} <= {"cancer", "other", "review"}


def after_slides(_):
    assert [row["id"] for row in table_at("answers.csv")] == ["case1", "case2"]
    assert json.loads(run("inspect", "knees.cset", "--json").stdout)["rows"] == 36


def after_findings(_):
    assert "Sensitivity" in Path("chest.html").read_text()
    assert "present" in table_at("findings.csv")[0]


def after_hospitals(_):
    assert json.loads(run("inspect", "east/east.cset", "--json").stdout)["train_only_rows"] > 0
    for site in SITES[:2]:
        assert {path.stem for path in Path(site).glob("*.expert")} == {"north", "south"}
        assert b"patient" not in Path(site, "north.expert").read_bytes()
    for site in SITES:
        rows = table_at(f"{site}/sets.csv")
        covered = [row["id"].split("/")[0] in row["set"].split("|") for row in rows]
        # About 36 rows calibrate, and 90 test.
        assert np.mean(covered) > 0.9 - 3.5 * np.sqrt(0.09 / 36 + 0.09 / 90)
        assert np.mean([int(row["size"]) for row in rows]) < 2.5


def after_daily_use(_):
    first, second, third = (
        json.loads(run("inspect", f"cells{name}.cset", "--json").stdout)
        for name in ("", "-2", "-2b")
    )
    assert second["rows"] == first["rows"] + len(table_at("audit.csv"))
    assert (third["rows"], third["train_only_rows"]) == (len(table_at("audit.csv")), first["rows"])


def after_python(names):
    assert names["result"].coverage > 0.85


AFTERWARDS = {
    "docs/guides/daily-use.md": after_daily_use,
    "docs/guides/triage.md": after_triage,
    "docs/guides/slides.md": after_slides,
    "docs/guides/findings.md": after_findings,
    "docs/guides/hospitals.md": after_hospitals,
    "docs/guides/python.md": after_python,
}


@pytest.fixture
def stack():
    with contextlib.ExitStack() as own:
        yield own


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)])
def test_the_examples_run(page, monkeypatch, stack):
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    set_up()
    examples = [example for example in examples_of(page) if not example.needs_pytorch]
    names, servers = {"__name__": "__main__"}, []
    for example in examples:
        assert example.language in ("sh", "python", "cpp"), f"name its language: {example.code}"
        Path(example.folder).mkdir(exist_ok=True)
        with contextlib.chdir(example.folder):
            if example.language == "sh":
                provide_inputs(example.code, page)
                run_command(example, servers, stack)
            elif example.language == "python":
                provide_inputs(
                    " ".join(re.findall(r'(?<!output=)"([\w./-]+)"', example.code)), page
                )
                exec(compile(example.code, page, "exec"), names)
    if blocks := [example.code for example in examples if example.language == "cpp"]:
        check_cpp(blocks)
    if page in AFTERWARDS:
        AFTERWARDS[page](names)


def test_no_command_stands_outside_a_fenced_block():
    indented = re.compile(r"^ {4,}(?:\$ )?(?:coverset|make|curl)\b.*", re.M)
    assert [line for page in PAGES for line in indented.findall(prose_of(page))] == []


def test_the_make_targets_in_the_text_exist():
    named = {x for page in PAGES for x in re.findall(r"`make ([a-z-]+)[` ]", prose_of(page))}
    assert "test" in named
    assert [name for name in named if not is_make_target(name)] == []


def test_every_link_resolves():
    broken = [
        f"{page} -> {os.path.relpath(path, ROOT)}#{anchor}"
        for page in [*PAGES, "CHANGELOG.md"]
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {path for path, _ in links_of("README.md")}
