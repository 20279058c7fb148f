"""The log, and what `monitor` makes of it."""

import json
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from command_line import ROOT, refused, rows_of, run, shared_data
from samples import CLASSES, arrays, save

sys.path.append(str(ROOT / "bench"))
from shift import Design

LOG = Path("log.jsonl")


@pytest.fixture(autouse=True)
def _model():
    run("fit", save("support.npz", 300), "-o", "model.cset")


def day(number, rows=30, foreign=0, **changes):
    features = arrays(rows, 100 + number)["features"]
    features[:foreign, :10] *= -1
    ids = [f"day{number}/{i}.png" for i in range(rows)]
    new = {"features": features, "ids": ids, "labels": None} | changes
    return ("predict", "model.cset", save(f"day{number}.npz", rows, **new), "--log", LOG)


def monitored(*words):
    return json.loads(run("monitor", "model.cset", LOG, "--json", *words).stdout)


def test_a_shift_is_found_and_dated():
    for number in range(10):
        run(*day(number))
    assert monitored("--fail-on-alarm")["alarm"] is False
    assert LOG.stat().st_mode & 0o777 == 0o600
    for number in range(10, 15):
        run(*day(number, foreign=6))
    found = monitored()
    assert (found["alarm"], found["rows"]) == (True, 450)
    assert 270 <= found["shift"]["began"]["row"] <= 301 < found["shift"]["noticed"]["row"]
    result = run("monitor", "model.cset", LOG, "--fail-on-alarm", "--report", "r.html", status=3)
    assert "Shift: ALARM" in result.stdout
    assert f"began at about row {found['shift']['began']['row']}" in Path("r.html").read_text()


def test_an_image_or_a_patient_counts_once():
    for _ in range(3):
        run(*day(0, foreign=1))
    run(*day(1, foreign=10, group=["p"] * 30))
    run(*day(2, foreign=10, group=["P"] * 30))
    run("predict", "model.cset", "support.npz", "--log", LOG)
    found = monitored()
    assert (found["rows"], found["shift"]["counted"], found["labelled"]) == (450, 31, 0)
    assert not found["alarm"]


def test_a_run_that_is_sorted_by_class_is_no_shift():
    example = ROOT / "examples/fashion"
    options = ("--solver", "ss-text", "--guarantee", "marginal")
    run("fit", example / "support.npz", *options, "-o", "model.cset")
    run("predict", "model.cset", example / "test.npz", "--log", LOG)
    assert not monitored()["alarm"]


def test_shared_patient_ids_do_not_hide_a_shift():
    numbers = [str(i) for i in range(60)]
    run(*day(0, 60, group=numbers), "--source", "north")
    run(*day(1, 60, foreign=20, group=numbers))
    assert monitored()["alarm"]
    LOG.unlink()
    run(*day(0, foreign=9, group=["ANONYMOUS"] * 30))
    assert "counts only 1 of the 30 rows" in run("monitor", "model.cset", LOG).stderr
    run(*day(1, foreign=30, group=["ANONYMOUS"] * 30))
    assert monitored()["alarm"]


def test_equal_probabilities_with_no_ids_are_different_patients():
    votes = np.eye(3)[np.arange(60) % 3] * 0.7 + 0.1
    np.savez("votes.npz", probabilities=votes, labels=np.arange(60) % 3)
    run("fit", "votes.npz", "-o", "model.cset")
    for _ in range(2):
        run("predict", "model.cset", "votes.npz", "--log", LOG)
    assert monitored()["labelled"] == 120


def test_an_odd_label_in_the_log_stops_no_test():
    run(*day(0, foreign=30, labels=["other", "NA", *["mel"] * 28], classes=None, prototypes=None))
    result = run("monitor", "model.cset", LOG, "--fail-on-alarm", status=3)
    assert "1 row has a label that the predictor does not know (other)" in result.stderr


def test_late_labels_measure_what_evaluate_does():
    run(*day(0, 300))
    truth = [CLASSES[i % 3] for i in range(300)]

    def write(labels, name="new/day0/{}.png", more=""):
        lines = [f"{name.format(i)};{label.upper()}\n" for i, label in enumerate(labels)]
        Path("late.csv").write_text("Image;Diagnosis\n" + "".join(lines[::-1]) + more)
        return "--labels", "late.csv"

    expected = json.loads(run("evaluate", "model.cset", save("t.npz", 300, 100), "--json").stdout)
    found = monitored(*write(truth, more="day9/7.png;nv\nlost.png;\n"))
    assert (found["labelled"], found["alarm"]) == (300, False)
    found = monitored(*write(truth, "{}"))
    assert found["coverage"] == expected["coverage"]
    assert found["by_class"]["mel"]["coverage"] == expected["by_class"]["mel"]["coverage"]

    found = monitored(*write(["mel" if x == "bcc" else x for x in truth]))
    assert found["alarm"]
    assert "mel" in [one["class"] for one in found["shortfalls"]]
    monitor = ("monitor", "model.cset", LOG)
    assert "Did you mean mel?" in run(*monitor, *write(["mell"])).stderr
    refused(*monitor, *write(truth, "day1/{}.png"), saying=["none of its ids"])

    run(*day(1, 300))
    assert "stands for several images" in run(*monitor, *write(truth, "{}")).stderr
    assert monitored(*write(truth, "day0/{}.png"))["labelled"] == 300


def test_a_write_that_was_cut_anywhere_loses_no_earlier_row():
    first, second = day(0, 2), day(1, 2)
    run(*first)
    whole = LOG.read_bytes()
    ends = [i + 1 for i, byte in enumerate(whole) if byte == ord("\n")]
    for cut in (5, ends[0] - 1, ends[0], ends[1] - 1, ends[1] + 1, ends[2] - 1):
        LOG.write_bytes(whole[:cut])
        kept = sum(end <= cut for end in ends[1:])
        if kept:
            assert monitored()["rows"] == kept
        run(*second)
        assert monitored()["rows"] == kept + 2


def test_processes_append_side_by_side():
    days = [day(number, 8000) for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda words: run(*words), days))
    lines = [json.loads(line) for line in LOG.read_text().splitlines()]
    assert len({line["id"] for line in lines if "id" in line}) == monitored()["rows"] == 48_000


def test_a_failed_run_logs_nothing():
    run(*day(0))
    features = arrays(500, 1)["features"]
    features[499] = np.nan
    refused(*day(1, 500, features=features), saying=["499"])

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (LOG.stat().st_size + 1000,) * 2)

    refused(*day(2), "-o", "sets.csv", saying=["log.jsonl", "cannot write"], preexec_fn=full_disk)


def test_other_files_are_refused_and_left_alone():
    run(*day(0))
    run("fit", save("other.npz", 300, 1), "-o", "other.cset")
    refused("monitor", "other.cset", LOG, saying=["log.jsonl", "another predictor"])
    refused("predict", "other.cset", "day0.npz", "--log", LOG, saying=["another predictor"])
    Path("notes.txt").write_text("no newline")
    refused(*day(0)[:3], "--log", "notes.txt", saying=["notes.txt", "not a log"])
    refused("monitor", "model.cset", "support.npz", saying=["not a log"])
    LOG.write_text(LOG.read_text().replace('"set":[', '"set":[7,', 1))
    refused("monitor", "model.cset", LOG, saying=["log.jsonl, line 2"])


def test_the_log_holds_the_answers_and_their_miss_rates():
    names = ['"\n\\é', *map(str, range(29))]
    printed = rows_of(
        run(*day(0, ids=names, labels=np.arange(30) % 3), "--alpha", "mel=0.3").stdout
    )
    logged = [json.loads(line) for line in LOG.read_text().splitlines()[1:]]
    assert [(x["id"], "|".join(x["set"]), x["review"]) for x in logged] == [
        (x["id"], x["set"], x["decision"] == "review") for x in printed
    ]
    refused(*day(1), saying=["log.jsonl", "another miss rate"])
    table = " ".join(run("monitor", "model.cset", LOG).stdout.split())
    assert table.count("% 90%") == 2
    assert table.count("% 70%") == 1


def test_the_alarms_on_skin_lesions():
    design, draws = Design(shared_data("skin") / "siglip.npz", Path()), 40
    found = [
        design.draw(["batch, 10%", "batch, 20%", "30 days, 20%", "a year, new mix"])
        for _ in range(draws)
    ]
    for name, target in [("batch, 10%", 0.59), ("batch, 20%", 0.99), ("30 days, 20%", 0.9)]:
        margin = 3.5 * np.sqrt(target * (1 - target) / draws)
        assert np.mean([one[name] for one in found]) >= target - margin, name
    assert np.mean([one["a year, new mix"] for one in found]) <= 0.05 + 3.5 * np.sqrt(
        0.05 * 0.95 / draws
    )
