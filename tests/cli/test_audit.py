"""Random audits of a log, and labels that were chosen by their decisions."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import refused, run
from manual_inputs import slide_features
from samples import CLASSES, save, table, write_class_folders, write_encoder
from serving import Server

import coverset

AUDIT = ("audit", "m.cset", "log", "-o", "audit.csv", "--sample")
MONITOR = ("monitor", "m.cset", "log")


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def monitored(*words):
    return json.loads(run(*MONITOR, *words, "--json").stdout)


def noisy(rows, seed):
    frame = table(rows, seed)
    names = frame.filter(regex=r"^f\d").columns
    frame[names] += np.random.default_rng(seed + 100).normal(0, 0.8, (rows, len(names)))
    return frame


@pytest.fixture
def truth():
    """Of 600 logged rows, the first 60 are of the support set's patients."""
    noisy(60, 0).to_csv("support.csv", index=False)
    run("fit", "support.csv", "-o", "m.cset")
    new = noisy(600, 1).assign(id=lambda x: "n" + x.id)
    new.drop(columns="label").to_csv("new.csv", index=False)
    run("predict", "m.cset", "new.csv", "--log", "log", "-o", "results.csv")
    return new.set_index("id").label


def fill_in(truth, path="audit.csv"):
    rows = read(path).assign(label=lambda x: x.id.map(truth))
    rows.to_csv(path, index=False)
    return rows


@pytest.mark.usefixtures("truth")
def test_an_audit_has_whole_new_patients_and_no_answers():
    assert "60 more cases are of the predictor's own" in " ".join(run(*AUDIT, 100).stdout.split())
    rows = read("audit.csv")
    assert list(rows) == ["id", "label", "group", "audit_case"]
    assert set(rows.groupby("group").size()) == {2}
    assert len(rows) == 100
    assert rows.group.str[1:].astype(int).min() >= 30
    assert os.stat("audit.csv").st_mode & 0o77 == 0
    assert (coverset.audit(coverset.load("m.cset"), "log", 100).to_numpy() == rows.to_numpy()).all()


@pytest.mark.usefixtures("truth")
def test_the_draw_ignores_answers_and_is_even():
    model = coverset.load("m.cset")
    draws = [set(coverset.audit(model, "log", 180, seed=seed).id) for seed in range(60)]
    counts = pd.Series([case for draw in draws for case in draw]).value_counts()
    assert len(counts) == 540
    assert abs(counts.std() / np.sqrt(60 * 2 / 9) - 1) < 3.5 / np.sqrt(2 * 270)
    heading, *lines = Path("log").read_text().splitlines()
    flipped = [
        json.dumps(x | {"review": not x["review"], "set": []}) for x in map(json.loads, lines)
    ]
    Path("log").write_text("\n".join([heading, *flipped, ""]))
    assert set(coverset.audit(model, "log", 180).id) == draws[0]


def test_an_audit_counts_only_when_it_is_whole(truth):
    run(*AUDIT, 100)
    jobs = [(*MONITOR, "--audit"), ("fit", "new.csv", "-o", "2.cset", "--labels")]
    jobs += [
        ("evaluate", "m.cset", "new.csv", "--labels"),
        ("split", "new.csv", "-o", "p", "--labels"),
    ]
    whole = fill_in(truth)
    for gap, saying in [
        (
            whole.assign(label=whole.label.mask(whole.index % 20 == 3)),
            "5 of its 100 cases have no label",
        ),
        (whole[:-7], "7 of the 100 cases that were drawn are missing"),
        (
            pd.concat([whole, pd.DataFrame({"id": ["n00003"], "label": "mel"})]),
            "1 of its rows were not drawn",
        ),
    ]:
        gap.to_csv("audit.csv", index=False)
        for job in jobs:
            refused(*job, "audit.csv", saying=["audit.csv", saying])
    whole.to_csv("audit.csv", index=False, sep=";")
    assert monitored("--audit", "audit.csv")["labelled"] == 100
    run("fit", "new.csv", "support.csv", "--labels", "audit.csv", "-o", "2.cset")
    assert json.loads(run("inspect", "2.cset", "--json").stdout)["rows"] == 160
    read("new.csv")[:300].to_csv("half.csv", index=False)
    refused("fit", "half.csv", "--labels", "audit.csv", "-o", "2.cset", saying=["it lacks"])
    whole.drop(columns="audit_case").to_csv("plain.csv", index=False)
    refused(*MONITOR, "--audit", "plain.csv", saying=["not a table that `audit` drew"])
    for label, saying in (("Pending", "1 of its 100 cases have no"), ("cannot tell", "flatter")):
        whole.assign(label=whole.label.mask(whole.index == 3, label)).to_csv(
            "open.csv", index=False
        )
        refused(*MONITOR, "--audit", "open.csv", saying=[saying])


def test_an_audit_is_not_taken_for_other_rows_of_the_same_numbers():
    run("fit", save("old.npz"), "-o", "m.cset")
    for name, seed in (("a.npz", 1), ("b.npz", 2), ("c.npz", 3)):
        run(
            "predict",
            "m.cset",
            save(name, 90, seed, labels=None),
            "--log",
            "later" if seed == 3 else "log",
            "--quiet",
        )
    run(*AUDIT, 60)
    rows = read("audit.csv")
    rows.assign(label=[CLASSES[int(x.split()[0]) % 3] for x in rows.id]).to_csv(
        "audit.csv", index=False
    )
    refused("monitor", "m.cset", "later", "--audit", "audit.csv", saying=["is not in later"])
    refused("audit", "m.cset", "later", "-o", "audit.csv", saying=["not an audit of this log"])
    labelled = ("--labels", "audit.csv", "-o", "2.cset")
    refused("fit", "old.npz", "a.npz", *labelled, saying=["it lacks"])
    run("fit", "old.npz", "a.npz", "b.npz", *labelled)
    facts = json.loads(run("inspect", "2.cset", "--json").stdout)
    assert (facts["rows"], facts["left_out_accuracy"] > 0.8) == (120, True)


@pytest.mark.usefixtures("truth")
def test_an_audit_of_a_log_that_has_grown_stays_even():
    run(*AUDIT, 100)
    noisy(540, 2).assign(id=lambda x: "z" + x.id, group=lambda x: "z" + x.group).to_csv(
        "more.csv", index=False
    )
    run("predict", "m.cset", "more.csv", "--log", "log", "--quiet")
    needed = re.search(r"--sample (\d+)", refused(*AUDIT, 120, saying=["shorter log"]).stderr)[1]
    run(*AUDIT, needed)
    afresh = coverset.audit(coverset.load("m.cset"), "log", int(needed))
    assert set(read("audit.csv").id) == set(afresh.id)


@pytest.mark.parametrize(
    ("outcomes", "cleared"), [(["ill=mel,bcc"], "other"), (["ill=mel,bcc", "well=nv"], "well")]
)
def test_results_without_the_cleared_cases_are_refused(truth, outcomes, cleared):
    run("fit", "support.csv", *(f"--outcome={x}" for x in outcomes), "-o", "m.cset")
    run("predict", "m.cset", "new.csv", "-o", "results.csv")
    results = read("results.csv").assign(label=lambda x: x.id.map(truth))
    results[results.decision != cleared].to_csv("referred.csv", index=False)
    fit = ("fit", "new.csv", "--labels", "referred.csv", "-o", "2.cset")
    refused(*fit, saying=[f"has the decision `{cleared}`"])


def test_a_larger_audit_keeps_the_rows_and_labels_of_the_smaller(truth):
    run(*AUDIT, 40)
    fill_in(truth).assign(note="seen").to_csv("audit.csv", index=False)
    before = Path("audit.csv").read_text()
    run(*AUDIT, 20)
    assert Path("audit.csv").read_text() == before
    run(*AUDIT, 100)
    assert Path("audit.csv").read_text().startswith(before)
    assert list(read("audit.csv").id) == list(
        coverset.audit(coverset.load("m.cset"), "log", 100).id
    )
    fill_in(truth)
    assert monitored("--audit", "audit.csv")["labelled"] == 100
    refused("audit", "m.cset", "log", "-o", "results.csv", saying=["not an audit of this log"])


def test_monitor_measures_chosen_labels_on_the_audit_or_not_at_all(truth):
    results = read("results.csv").assign(label=lambda x: x.id.map(truth))
    assert monitored()["labels_representative"] is None
    results.sample(200, random_state=0)[["id", "label"]].to_csv("random.csv", index=False)
    fair = monitored("--labels", "random.csv")
    assert (fair["labels_representative"], fair["labelled"]) == (True, 200)
    results[results.decision == "review"][["id", "label"]].to_csv("chosen.csv", index=False)
    chosen = monitored("--labels", "chosen.csv")
    assert (chosen["labels_representative"], chosen["labelled"], chosen["coverage"]) == (
        False,
        0,
        None,
    )
    said = run(*MONITOR, "--labels", "chosen.csv", "--report", "r.html")
    assert "cannot be measured" in said.stdout
    assert "cannot be measured" in Path("r.html").read_text()
    run(*AUDIT, 100)
    audit = fill_in(truth)
    both = monitored("--labels", "chosen.csv", "--audit", "audit.csv")
    covered = [x.label in x.set.split("|") for x in results[results.id.isin(audit.id)].itertuples()]
    assert (both["labels_representative"], both["labelled"]) == (False, 100)
    assert both["coverage"] == pytest.approx(np.mean(covered))
    assert (
        coverset.monitor(coverset.load("m.cset"), "log", audit=audit).coverage == both["coverage"]
    )


def test_fit_stops_on_results_whose_labels_follow_their_decisions(truth):
    results = read("results.csv").assign(label=lambda x: x.id.map(truth))
    reviewed = results.decision == "review"
    fit = ("fit", "new.csv", "--labels", "results.csv", "-o", "2.cset")
    for rows in (results.assign(label=results.label.where(reviewed)), results[reviewed]):
        rows.to_csv("results.csv", index=False)
        refused(*fit, saying=["follow the decisions", "coverset audit", "--train-only"])
    results.assign(label=results.label.where(reviewed)).to_csv("results.csv", index=False)
    assert "follow a predictor's" in run("evaluate", "m.cset", *fit[1:4]).stderr
    run(*fit, "--random-sample")
    for rows in (results, results.assign(label=results.label.where(results.index // 2 % 4 == 0))):
        rows.to_csv("results.csv", index=False)
        run(*fit)


@pytest.fixture
def images():
    write_class_folders("labelled")
    run("fit", "labelled", "--encoder", write_encoder("encoder"), "-o", "m.cset")
    return write_class_folders("new", 20, 1)


def label_by_folder():
    rows = read("audit.csv")
    rows.assign(label=rows.path.str.split("/").str[-2]).to_csv("audit.csv", index=False)
    return rows


def test_an_audit_of_images_finds_them_even_where_names_repeat(images):
    for folder in (images, write_class_folders("later", 20, 2), "labelled"):
        run("predict", "m.cset", folder, "--log", "log", "--quiet")
    run(*AUDIT, 500)
    assert sorted(label_by_folder().path) == sorted(map(str, Path().glob("[nl][ea][wt]*/*/*.png")))
    assert monitored("--audit", "audit.csv")["labelled"] == 120
    run(
        "fit", "labelled", "audit.csv", "--group-by", "none", "--encoder", "encoder", "-o", "2.cset"
    )


def test_chosen_cases_may_train_only_beside_the_audit_alone(images):
    run("predict", "m.cset", images, "--log", "log", "--alpha", 0.01, "-o", "new/results.csv")
    read("new/results.csv").assign(label=lambda x: x.id.str.split("/").str[0]).to_csv(
        "new/chosen.csv", index=False
    )
    run(*AUDIT, 40)
    label_by_folder()
    rest = ("new/chosen.csv", "--encoder", "encoder", "-o", "2.cset")
    proved = run("fit", "audit.csv", "--train-only", "labelled", *rest)
    assert "chose these cases" not in proved.stderr
    assert "40 rows of --train-only were left out" in proved.stdout
    assert "chose these cases" in run("fit", "labelled", "audit.csv", "--train-only", *rest).stderr
    refused("fit", "labelled", *rest, saying=["chosen.csv", "follow the decisions"])


def test_uploads_are_found_in_a_folder(images):
    with Server("m.cset", "--log", "log") as server:
        server.images(*[(f"mel/{k}.png", (images / f"mel/{k}.png").read_bytes()) for k in range(9)])
    assert "names no files" in " ".join(
        run("audit", "m.cset", "log", "-o", "bare.csv").stdout.split()
    )
    refused(*AUDIT, 9, "--from", "new/mel", saying=["is not in --from"])
    run(*AUDIT, 9, "--from", "new")
    assert set(read("audit.csv").path) == {f"new/mel/{k}.png" for k in range(9)}


def test_an_audit_of_patients_lists_each_of_their_slides():
    for name, first in (("old.csv", 0), ("new.csv", 60)):
        rows = [
            (slide_features(f"h5/{k}.h5", k // 2 % 3), CLASSES[k // 2 % 3], f"p{k // 2}")
            for k in range(first, first + 60)
        ]
        frame = pd.DataFrame(rows, columns=["path", "label", "group"])
        frame.to_csv(name, index=False)
    run("fit", "old.csv", "--per", "group", "-o", "m.cset")
    run("predict", "m.cset", "new.csv", "--log", "log", "--quiet")
    run(*AUDIT, 12, "--from", "new.csv")
    assert len(fill_in(frame.groupby("group").label.first())) == 24
    assert monitored("--audit", "audit.csv")["labelled"] == 12
    run("fit", "old.csv", "audit.csv", "--per", "group", "-o", "2.cset")
    assert json.loads(run("inspect", "2.cset", "--json").stdout)["rows"] == 42


def test_monitor_tests_the_bound_on_wrong_answers():
    table(400).drop(columns="group").to_csv("support.csv", index=False)
    run("fit", "support.csv", "--max-error", 0.1, "-o", "m.cset")
    new = table(300, 1).drop(columns="group")
    new.to_csv("new.csv", index=False)
    run("predict", "m.cset", "new.csv", "--log", "log", "--quiet")
    assert monitored()["max_error"]["alarm"] is False
    new.assign(label=new.label.mask(new.index % 4 == 0, "nv"))[["id", "label"]].assign(
        label=lambda x: x.label.mask(x.index % 7 == 0, "mel")
    ).to_csv("true.csv", index=False)
    said = run(*MONITOR, "--labels", "true.csv", "--fail-on-alarm", status=3)
    assert "Errors: ALARM" in said.stdout
