"""What `compare` prints, writes and refuses."""

import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import BIN, refused, rows_of, run
from samples import CLASSES, arrays, save, write_class_folders, write_encoder

HEADER = "method,shots,alpha,score,guarantee,seed,balanced_accuracy,coverage,size,ccv,"


@pytest.fixture(autouse=True)
def _data():
    save("data.npz", 180)


def compare(*words):
    result = run("compare", *words, "-o", "runs.csv")
    return result, rows_of(Path("runs.csv").read_text())


def column(rows, key, **wanted):
    chosen = [row for row in rows if all(row[k] == str(v) for k, v in wanted.items())]
    return np.array([float(row[key]) for row in chosen])


def mean_text(values, decimals):
    error = values.std(ddof=1) / np.sqrt(len(values))
    return f"{values.mean():.{decimals}f} ({error:.{decimals}f})"


def line_of(text, *cells):
    return re.search(r"^ +" + " +".join(map(re.escape, cells)) + " .*", text, re.MULTILINE).group()


def test_by_default_it_gives_size_against_labels_for_deployable_methods():
    result, rows = compare("data.npz")
    assert Path("runs.csv").read_text().startswith(HEADER)
    assert {row["guarantee"] for row in rows} == {"class"}
    assert len(rows) == 3 * 3 * 20
    for method in ["ridge", "fca", "scp"]:
        for shots in ["10", "20", "40"]:
            line = line_of(result.stdout, "LAC", method, "yes", shots)
            for key, decimals in [("coverage", 3), ("size", 2), ("ccv", 1)]:
                assert mean_text(column(rows, key, method=method, shots=shots), decimals) in line
    assert "SHORT" not in result.stdout
    assert not result.stderr


def test_the_defaults_suit_the_data():
    _, rows = compare(save("plain.npz", 21, prototypes=None), "--seeds", 2)
    assert {(row["method"], row["shots"]) for row in rows} == {("ridge", "6"), ("simpleshot", "6")}
    logits = arrays(90)["features"][:, :3]
    _, rows = compare(save("logits.npz", 90, features=None, prototypes=None, logits=logits))
    assert {row["method"] for row in rows} == {"scp"}


def test_scores_are_compared_with_conditional_coverage_beside_size():
    result, rows = compare(
        "--score",
        "lac,aps,top-k",
        "data.npz",
        "--methods",
        "fca",
        "--shots",
        10,
        "--guarantee",
        "marginal",
    )
    assert re.search(r"size +CCV +worst class", result.stdout)
    for score, title in [("lac", "LAC"), ("aps", "APS"), ("top-k", "top-k")]:
        sizes, gaps = column(rows, "size", score=score), column(rows, "ccv", score=score)
        cells = f"{mean_text(sizes, 2)} {mean_text(gaps, 1)} 0."
        assert cells in " ".join(line_of(result.stdout, title, "fca").split())


def test_it_says_which_methods_have_a_guarantee():
    promises = {"adapt+scp": "INVALID", "so-lda": "none", "logistic-cross": "1-2alpha"}
    promises |= dict.fromkeys(["conf-ot", "logistic-split", "lp++", "lp++-free:full"], "yes")
    options = ["--shots", 3, "--guarantee", "marginal", "--seeds", 60]
    result, rows = compare("data.npz", "--methods", ",".join(promises).upper(), *options)
    assert {row["method"]: row["guaranteed"] for row in rows} == promises
    for method, promise in promises.items():
        assert ("SHORT" in line_of(result.stdout, "LAC", method, promise)) == (promise == "INVALID")
    assert all("INVALID" in line for line in result.stdout.splitlines() if "adapt+scp" in line)


@pytest.mark.parametrize("rival", ["adapt+scp", "so-lda", "conf-ot", "logistic-cross"])
def test_fit_offers_no_rival(rival):
    refused("fit", "data.npz", "-o", "model.cset", "--solver", rival, saying=[rival], status=2)


def test_the_protocol_prints_each_table_for_each_file_and_for_their_mean():
    name = save('=b,"c".npz', 150, 1)
    result, rows = compare("data.npz", name, "--protocol", "fca", "--seeds", 3)
    first, second, mean = result.stdout.split("== ")[1:]
    for block in [first, second, mean]:
        for title in [
            "Table 1: sets at alpha 0.1",
            "alpha 0.05",
            "Figure 2",
            "Table 2",
            "Figure 3b",
        ]:
            assert title in block
    assert all(label in second.split("Figure 4")[1] for label in CLASSES)
    assert {row["data"] for row in rows} == {"data.npz", "'" + name}

    sets = [row for row in rows if row["score"]]
    assert len(sets) == 2 * 3 * (3 * 3 * 3 * 2)
    assert {(row["shots"], row["guarantee"]) for row in sets} == {
        (k, "marginal") for k in ["4", "8", "16"]
    }
    sizes = column(rows, "size", method="fca", shots=16, score="aps", alpha=0.1).reshape(2, 3)
    error = np.sqrt(sizes.var(1, ddof=1).sum() / 3) / 2
    assert mean_text(sizes[1], 2) in line_of(second, "APS", "fca")
    assert f"{sizes.mean():.2f} ({error:.2f})" in line_of(mean, "APS", "fca")

    assert len({row["method"] for row in rows if not row["score"]}) == 12
    one_shot = 100 * column(rows, "balanced_accuracy", method="clap", shots=1, data="data.npz")
    assert line_of(first, "clap", mean_text(one_shot, 1))
    for solver, method in [("ss-text", "adapt+scp"), ("zero-shot", "scp")]:
        alone = column(rows, "balanced_accuracy", method=solver, shots=8)
        assert (
            alone
            == column(rows, "balanced_accuracy", method=method, shots=8, score="lac", alpha=0.1)
        ).all()


def test_many_classes_list_their_commonest_labels():
    random = np.random.default_rng(0)
    text, labels = random.normal(size=(25, 30)), np.arange(200) % 25
    np.savez(
        "many.npz",
        features=text[labels] + random.normal(size=(200, 30)),
        labels=labels,
        prototypes=text,
    )
    result = run("compare", "many.npz", "--protocol", "fca", "--shots", 4, "--seeds", 1)
    assert "10+" in result.stdout
    assert re.search(r"\n  24 +24 \d+, \d+ \d+", result.stdout)


def test_the_runs_depend_on_the_seed_and_not_on_the_threads():
    _, rows = compare("data.npz", "--seeds", 4)
    assert compare("data.npz", "--seeds", 4, "--threads", 1)[1] == rows
    assert compare("data.npz", "--seeds", 2, "--seed", 2)[1] == rows[len(rows) // 2 :]
    assert rows[0]["size"] != rows[len(rows) // 2]["size"]


def test_too_few_groups_are_named_with_the_ways_out():
    result, rows = compare(save("slides.npz", 180, group=np.arange(180) % 7), "--shots", 10)
    assert "needs 9 groups to rule one out, and it has 4" in result.stderr
    assert "fca can use only one row per group and class: 12 of the 30" in result.stderr
    assert "--count images" in result.stderr
    assert column(rows, "size") == pytest.approx(3)


def test_images_are_compared_and_a_bad_request_is_refused_before_encoding():
    write_class_folders("labelled")
    write_class_folders("held-out", each=4, seed=1)
    write_encoder("encoder")
    result, rows = compare("labelled", "--test", "held-out", "--encoder", "encoder", "--seeds", 2)
    assert "the 12 rows of held-out" in result.stdout
    assert column(rows, "balanced_accuracy").mean() > 0.6
    Path("labelled/mel/0.png").write_text("This would fail later.")
    refused("compare", "labelled", "--encoder", "encoder", "--shots", 10, saying=["--shots 9"])


@pytest.mark.parametrize(
    ("words", "saying", "status"),
    [
        ("data.npz --shots 4,60", ["data.npz", "'bcc' has 60 rows", "--shots 59"], 1),
        ("data.npz rare.npz --protocol fca", ["rare.npz", "'nv' has 9 rows", "--shots 8"], 1),
        ("rare.npz --test test.npz --shots 10", ["'nv' has 9 rows", "--shots 9"], 1),
        ("slide.npz", ["slide.npz", "no support set can be drawn", "whole group"], 1),
        ("data.npz --methods ridge,fsa", ['"fsa"', "adapt+scp", "tip-adapter"], 2),
        ("data.npz --methods ridge:half", ['"ridge:half"', ":full or :split"], 2),
        (
            "plain.npz --methods fca,ridge,clap",
            ["plain.npz", "fca, clap need", "--methods ridge"],
            1,
        ),
        ("plain.npz --protocol fca", ["no text prototypes", "--methods ridge,simpleshot"], 1),
        ("logits.npz --methods ridge,conf-ot", ["holds logits", "--methods conf-ot"], 1),
        ("data.npz --methods clap --shots 1,4", ["clap", "fewest shots that work are 2"], 2),
        ("data.npz --methods fca,FCA", ["twice"], 2),
        ("data.npz --methods ridge --visual-weight 2", ["only the ss-text solver"], 2),
        ("data.npz --alpha 0.1,1", ["alpha is 1"], 2),
        ("data.npz --shots 0", ["--shots"], 2),
        ("data.npz --seeds 0", ["--seeds"], 2),
        ("data.npz rare.npz --test test.npz", ["2 data sets and 1 test", "--test"], 2),
        ("data.npz --test data.npz", ["180 of its 180 rows"], 1),
        ("data.npz --test logits.npz", ["logits.npz", "logits of width 3"], 1),
        ("data.npz --test other.npz", ["other.npz, row 2", '"scc"'], 1),
        ("data.npz nan.npz", ["nan.npz, row 0", "NaN"], 1),
    ],
)
def test_a_bad_request_names_its_cause_and_what_would_work(words, saying, status):
    save("test.npz", 30, 1)
    save("rare.npz", labels=np.repeat([0, 1, 2], [25, 26, 9]))
    save("slide.npz", group=np.where(np.arange(60) % 3 == 1, 0, np.arange(60) + 1))
    save("plain.npz", prototypes=None)
    save("logits.npz", features=None, prototypes=None, logits=arrays()["features"][:, :3])
    save("other.npz", 30, 1, classes=np.array(["bcc", "mel", "scc"]))
    save("nan.npz", features=np.full((60, 20), np.nan))
    Path("runs.csv").write_text(HEADER + "guaranteed,data,source\n")
    refused("compare", *words.split(), "-o", "runs.csv", saying=saying, status=status)


def test_a_support_past_a_solvers_limit_is_refused():
    save("large.npz", 24_000)
    refused(
        "compare",
        "large.npz",
        "--methods",
        "tip-adapter",
        "--shots",
        7000,
        saying=["too large for tip-adapter", "--shots 6666"],
    )


def test_the_output_must_be_a_new_csv():
    refused("compare", "data.npz", "-o", "runs.json", saying=[".csv"], status=2)
    Path("manifest.csv").write_text("path,label\n")
    refused(
        "compare",
        "data.npz",
        "--test",
        "manifest.csv",
        "-o",
        "manifest.csv",
        saying=["is an input"],
        status=2,
    )


def expect_the_first_runs(path):
    text = Path(path).read_text()
    seeds = int(rows_of(text)[-1]["seed"]) + 1
    compare("data.npz", "--seeds", seeds)
    assert text.endswith("\n")
    assert Path("runs.csv").read_text().startswith(text)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_the_rows_that_it_finished(how):
    words = [BIN / "coverset", "compare", "data.npz", "--seeds", "100000", "-o", "cut.csv"]
    # A test that runs in the background would pass on its own disregard of SIGINT.
    process = subprocess.Popen(
        words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while process.poll() is None and not (
        Path("cut.csv").exists() and Path("cut.csv").stat().st_size > 5000
    ):
        time.sleep(0.01)
    process.send_signal(how)
    assert process.wait() == -how
    expect_the_first_runs("cut.csv")


def test_a_full_disk_leaves_whole_rows():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert (
        "cannot write"
        in run("compare", "data.npz", "-o", "cut.csv", status=1, preexec_fn=limit).stderr
    )
    expect_the_first_runs("cut.csv")


def first_message(*words):
    """What a run that would take far too long says before it starts."""
    with subprocess.Popen([BIN / "coverset", *words], stderr=subprocess.PIPE, text=True) as process:
        message = process.stderr.readline()
        process.kill()
    return message


def test_a_slow_run_says_how_long_it_will_take():
    assert "will take about" in first_message(
        "compare", "data.npz", "--methods", "clap:full", "--seeds", "9999"
    )
    result = run(
        "fit", save("support.npz"), "-o", "model.cset", "--solver", "lp++", "--procedure", "full"
    )
    assert "1,000 rows will take about" in result.stderr
    message = first_message("predict", "model.cset", save("large.npz", 300_000, 1))
    assert "refitting for each of 300000 rows and 3 labels will take about" in message
