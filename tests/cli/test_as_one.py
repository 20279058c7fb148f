"""Classes or findings that are calibrated together."""

import json

import numpy as np
import pytest
from command_line import refused, run, shared_data
from samples import save

RARE = np.minimum(np.arange(120) % 3, 1) + (np.arange(120) == 2)
CANCERS = ["akiec", "bcc", "mel"]


def figures(*words):
    return json.loads(run(*words, "--json").stdout)


def test_it_is_offered_only_for_a_harmless_other_that_a_rare_class_blocks():
    fit = ("fit", save("rows.npz", 120, labels=RARE), "-o", "m.cset", "--outcome")
    said = run(*fit, "cancer=bcc").stderr
    assert "--as-one other" in said
    assert "mel, nv" in said.split("--as-one other")[1]
    assert "--alpha" not in said
    for outcome in ("cancer=mel,nv", "benign=bcc", "cancer=nv"):
        assert "--as-one" not in run(*fit, outcome).stderr
    result = run(*fit, "cancer=bcc", "--as-one", "other")
    assert not result.stderr
    assert "None of mel, nv has a guarantee of its own" in result.stdout
    refused("predict", "m.cset", "rows.npz", "--alpha", "nv=0.2", saying=["as one"], status=2)


@pytest.mark.parametrize(
    ("options", "cause", "status"),
    [
        ("--as-one other", "--outcome", 2),
        ("--outcome cancer=bcc --as-one others", "unknown outcome", 1),
        ("--outcome cancer=bcc --as-one cancer", "one class", 1),
        ("--outcome cancer=bcc --as-one other --guarantee marginal", "already", 2),
        ("--outcome cancer=bcc --as-one other --alpha nv=0.2", "share one rate", 2),
        ("--all-findings --as-one other", "--as-one findings", 2),
        ("--all-findings --as-one findings --procedure full", "split conformal", 2),
    ],
)
def test_what_it_cannot_mean_is_refused(options, cause, status):
    refused(
        "fit", save("rows.npz"), *options.split(), "-o", "m.cset", saying=[cause], status=status
    )


def save_rows(name, stored, rows):
    count = len(stored["labels"])
    np.savez(name, **{key: x[rows] if x.shape[:1] == (count,) else x for key, x in stored.items()})
    return name


def test_skin_cancers_are_referred_though_two_harmless_classes_are_rare():
    stored = dict(np.load(shared_data("skin/siglip.npz")))
    names, random = stored["classes"][stored["labels"]], np.random.default_rng(0)
    referred, kept = [], []
    for _ in range(8):
        order = random.permutation(len(names))
        common = order[~np.isin(names[order], ["df", "vasc"])]
        rare = [*order[names[order] == "df"][:4], *order[names[order] == "vasc"][:1]]
        support = save_rows("support.npz", stored, [*common[:695], *rare])
        run(
            "fit", support, "--outcome", "cancer=akiec,bcc,mel", "--as-one", "other", "-o", "m.cset"
        )
        found = figures("evaluate", "m.cset", save_rows("test.npz", stored, common[695:]))
        referred.append(found["by_outcome"]["cancer"]["answered_rightly"])
        kept.append([found["by_class"][name]["coverage"] for name in CANCERS])
    assert np.mean(referred) >= 0.35
    assert np.all(np.mean(kept, 0) >= 0.9 - 3.5 * np.sqrt(0.09 / 70 / 8))


def test_the_joint_score_keeps_at_most_six_of_chexnets_findings():
    stored = dict(np.load(shared_data("chest/chexnet.npz")))
    films = np.random.default_rng(0).permutation(np.unique(stored["group"], return_index=True)[1])
    fit = ("fit", save_rows("support.npz", stored, films[::2]), "-o", "m.cset", "--all-findings")
    said = " ".join(run(*fit, "--as-one", "findings").stdout.split())
    found = figures("evaluate", "m.cset", save_rows("test.npz", stored, films[1::2]))
    assert found["size"] <= 6
    assert found["as_one"]["any finding"]["coverage_interval"][1] >= 0.89
    for name, own in figures("inspect", "m.cset")["by_class"].items():
        assert f"{name} {own['sensitivity']:.0%}" in said
