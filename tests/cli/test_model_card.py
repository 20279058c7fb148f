"""The model card, from `inspect` and from `evaluate`."""

import html
import json
import re
import shlex
from pathlib import Path

import pytest
from command_line import refused, run
from hub import COMMIT, serving
from samples import p_values, save, write_class_folders, write_model
from serving import Server

HEADINGS = [
    "Summary",
    "Mechanism",
    "Validation and performance",
    "Uses and directions",
    "Warnings",
    "Other information",
]


def card(*words):
    run(*words, "--report", "card.html")
    return Path("card.html").read_text()


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--outcome", "it's bad=bcc", "--as-one", "other", "--alpha", "0.2,bcc=0.1", "--seed", 3),
        ("--solver", "ss-text", "--visual-weight", 2, "--score", "aps", "--deterministic"),
        ("--max-error", 0.3, "--guarantee", "marginal"),
        ("--ordered", "nv,bcc,mel", "--confidence", 0.8),
    ],
)
def test_every_front_end_states_one_promise_and_the_card_repeats_the_fit(options):
    printed = run("fit", save("support.npz", 301), *options, "-o", "own.cset").stdout
    promise = json.loads(run("inspect", "own.cset", "--json").stdout)["statement"]
    assert len(re.findall(r"\.( |$)", promise)) == 2
    test = save("test.npz", 90, 1)
    pages = [card("inspect", "own.cset"), card("evaluate", "own.cset", test)]
    with Server("own.cset") as server:
        shown = [printed, json.loads(server.ask("/about"))["guarantee"], *map(html.unescape, pages)]
    shown += [run("evaluate", "own.cset", test).stdout, card("predict", "own.cset", test)]
    assert all(promise in html.unescape(" ".join(text.split())) for text in shown)
    assert all(re.findall("<h2>(.*?)</h2>", page)[-6:] == HEADINGS for page in pages)
    for line in html.unescape(re.search("<pre>(.*)</pre>", pages[1], re.S)[1]).splitlines():
        files = {"SUPPORT": "support.npz", "TEST": test}
        run(*[files.get(word, word) for word in shlex.split(line)[1:]])
    assert (p_values("model.cset", test) == p_values("own.cset", test)).all()


def test_it_gives_the_use_and_the_encoders_commit(monkeypatch):
    write_model("hub/lab/tiny")
    with serving("hub", monkeypatch):
        run("fit", write_class_folders("images"), "--encoder", "lab/tiny:inner", "-o", "m.cset")
    page = card("inspect", "m.cset", "--intended-use", "Triage of <moles> in adults")
    assert "Triage of &#60;moles&#62; in adults" in page
    assert f"lab/tiny@{COMMIT}:inner" in page
    assert str(Path.cwd()) not in page
    refused("inspect", "m.cset", "--intended-use", "x", saying=["--report"], status=2)
