"""Experts, ensembles and sources on the command line."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command_line import refused, rows_of, run
from PIL import Image
from samples import CLASSES, SIDE, arrays, flat_features, save, write_class_folders, write_encoder

SITES = np.array(["north", '=south, "2"'])


def save_sites(name, rows=600, seed=0, **changes):
    return save(name, rows, seed, source=SITES[np.arange(rows) % 2], **changes)


@pytest.fixture
def experts():
    save_sites("sites.npz")
    for site, name in zip(SITES, "ab", strict=True):
        run(
            "expert",
            "train",
            "sites.npz",
            "--source",
            site,
            "--held-out",
            f"{name}.npz",
            "-o",
            f"{name}.expert",
        )


def test_training_shows_its_losses_and_is_the_same_on_any_threads():
    result = run("expert", "train", save("site.npz", 300), "-o", "lab.expert")
    assert (
        len(re.findall(r"epoch \d+ of 20: training loss .* validation loss", result.stderr)) == 20
    )
    assert "Expert of lab" in result.stdout
    first = Path("lab.expert").read_bytes()
    quiet = run("expert", "train", "site.npz", "-o", "lab.expert", "--threads", 1, "--quiet")
    assert (quiet.stdout, quiet.stderr, Path("lab.expert").read_bytes()) == ("", "", first)
    report = json.loads(run("inspect", "lab.expert", "--json").stdout)
    assert (report["source"], report["classes"]) == ("lab", CLASSES)
    assert sum(report["rows"]) + report["validation_rows"] == 210
    assert np.load("lab.expert")["hidden"].shape == (128, 20)


def test_the_held_out_file_has_that_sites_other_rows(experts):
    held, whole = np.load("a.npz"), arrays(600)
    rows = held["ids"].astype(int)
    assert len(rows) == 90
    assert (rows % 2 == 0).all()
    assert (held["features"] == whole["features"][rows]).all()
    assert (held["labels"] == whole["classes"][whole["labels"][rows]]).all()
    result = run("fit", "a.npz", "--experts", "a.expert", "b.expert", "-o", "model.cset")
    assert "site-aware ensemble of 2 experts" in result.stdout
    assert "extra for a row's own" in run("inspect", "model.cset").stdout
    assert not result.stderr
    assert set(json.loads(run("inspect", "model.cset", "--json").stdout)["experts"]) == set(SITES)

    elsewhere = run("predict", "model.cset", save("new.npz", 30, 1), "--source", "east")
    assert "30 rows are not from a calibrated source (north)" in elsewhere.stderr
    assert "no guarantee" in elsewhere.stderr
    assert {row["flags"].split("|")[0] for row in rows_of(elsewhere.stdout)} == {"new-source"}
    assert not run("predict", "model.cset", "new.npz", "--quiet").stderr


@pytest.mark.parametrize("solver", ["ridge", "ensemble"])
def test_a_source_guarantee_needs_a_source_and_flags_a_new_one(solver):
    run(
        "fit",
        save_sites("sites.npz"),
        "--solver",
        solver,
        "--guarantee",
        "source",
        "-o",
        "model.cset",
    )
    save("plain.npz", 60, 1)
    save("named.npz", 60, 1, source=np.full(60, "north"))
    refused("predict", "model.cset", "plain.npz", saying=["plain.npz", "north", "--source NAME"])
    refused(
        "predict",
        "model.cset",
        "named.npz",
        "--source",
        "east",
        saying=["row 0", '"north"', '"east"'],
    )
    named = run("predict", "model.cset", "named.npz").stdout
    shouted = run("predict", "model.cset", "plain.npz", "--source", "NORTH").stdout
    assert shouted == named.replace("north", "NORTH")

    result = run("predict", "model.cset", "plain.npz", "--source", "east")
    assert {(row["size"], row["flags"]) for row in rows_of(result.stdout)} == {("3", "new-source")}
    assert "hold every label" in result.stderr
    assert (
        json.loads(run("inspect", "model.cset", "--json").stdout)["by_source"]["north"]["ranked"]
        > 60
    )


def test_your_own_probabilities_take_a_source_guarantee_too():
    logits = arrays(600)["features"][:, :3]
    save_sites("sites.npz", features=None, prototypes=None, logits=logits)
    run(
        "fit",
        "sites.npz",
        "--guarantee",
        "class+source",
        "--alpha",
        "0.2,mel=0.05",
        "-o",
        "model.cset",
    )
    # On its own 100 rows a cell, a set misses floor(101 alpha) - 1 of them.
    for part in json.loads(run("evaluate", "model.cset", "sites.npz", "--json").stdout)[
        "by_source"
    ].values():
        assert [part["by_class"][name]["coverage"] for name in CLASSES] == [0.81, 0.96, 0.81]


def test_evaluate_gives_coverage_by_source_and_by_class_and_source():
    run("fit", save_sites("sites.npz"), "-o", "model.cset")
    save_sites("test.npz", 300, 1)
    run("predict", "model.cset", "test.npz", "-o", "out.npz")
    covered = np.load("out.npz")["sets"][np.arange(300), np.arange(300) % 3]
    north = json.loads(run("evaluate", "model.cset", "test.npz", "--json").stdout)["by_source"][
        "north"
    ]
    assert north["coverage"] == pytest.approx(covered[::2].mean())
    assert north["by_class"]["nv"]["coverage"] == pytest.approx(covered[2::6].mean())
    run("evaluate", "model.cset", "test.npz", "--report", "r.html")
    assert re.search(rf"north.*{covered[::2].mean():.1%}", Path("r.html").read_text(), re.S)
    assert "not guaranteed for each source" in Path("r.html").read_text()


def rewritten(name, member, change):
    with zipfile.ZipFile("a.expert") as old, zipfile.ZipFile(name, "w") as new:
        for item in old.namelist():
            new.writestr(item, change(old.read(item)) if item == member else old.read(item))


def doubled(data):
    out = io.BytesIO()
    np.save(out, 2 * np.load(io.BytesIO(data)))
    return out.getvalue()


@pytest.mark.parametrize(
    ("words", "saying", "status"),
    [
        (
            "fit a.npz --experts a.expert copy.expert",
            ["a.expert and copy.expert", "same expert"],
            1,
        ),
        ("fit a.npz --experts a.expert wide.expert", ["wide.expert", "different encoders"], 1),
        (
            "fit a.npz --experts a.expert names.expert",
            ["names.expert", "x, y, z", "share no name"],
            1,
        ),
        ("fit a.npz --experts cut.expert", ["cut.expert"], 1),
        ("fit a.npz --experts edited.expert", ["edited.expert", "altered"], 1),
        ("fit a.npz --experts newer.expert", ["newer.expert", "Upgrade"], 1),
        ("fit a.npz --experts a.npz", ["a.npz", "not a coverset expert"], 1),
        ("fit sites.npz --experts copy.expert", ["sites.npz", "trained copy.expert"], 1),
        ("fit a.npz --experts a.expert --solver ridge", ["ensemble"], 2),
        ("fit a.npz --experts a.expert --procedure full", ["cannot be refitted"], 2),
        ("fit a.npz --combine mean", ["only the ensemble"], 2),
        ("fit wide.npz --solver ensemble", ["wide.npz", "`source` column"], 1),
        ("fit wide.npz --guarantee source", ["wide.npz", "--source NAME"], 1),
        ("expert train sites.npz --source north --rate 100", ["diverged", "--rate below 100"], 1),
        ("expert train sites.npz --source west", ['"west"', "north"], 1),
        ("expert train sites.npz --epochs 0", ["epochs is 0"], 2),
        ("expert train sites.npz --alpha 0.2", ["conftr"], 2),
        ("expert train sites.npz --held-out sites.npz", ["is an input"], 2),
        ("expert train sites.npz --held-out rest.csv", [".npz"], 2),
        ("expert train sites.npz --held-out rest.npz --held-share 1", ["held share"], 2),
        ("compare wide.npz --protocol ce-vits", ["wide.npz", "2 to 100 sources"], 1),
        ("compare small.npz --protocol ce-vits", ["small.npz", "has 6 groups"], 1),
        ("compare sites.npz --protocol ce-vits --shots 4", ["--shots"], 2),
        ("compare sites.npz --guarantee source", ["--protocol ce-vits"], 2),
        ("compare sites.npz --methods ensemble", ["--protocol ce-vits"], 2),
    ],
)
def test_bad_input_is_refused_with_its_cause(experts, words, saying, status):
    Path("copy.expert").write_bytes(Path("a.expert").read_bytes())
    Path("cut.expert").write_bytes(Path("a.expert").read_bytes()[:9000])
    rewritten("edited.expert", "output.npy", doubled)
    rewritten(
        "newer.expert",
        "expert.json",
        lambda text: text.replace(b'"format_version": 1', b'"format_version": 2'),
    )
    save("wide.npz", **arrays(width=21))
    save("names.npz", classes=np.array(list("xyz")))
    save_sites("small.npz", 12)
    for name in ["wide", "names"]:
        if f"{name}.expert" in words:
            run("expert", "train", f"{name}.npz", "-o", f"{name}.expert")
    refused(*words.split(), "-o", "out.csv", saying=saying, status=status)


def test_the_protocol_prints_the_papers_tables_and_writes_its_runs():
    result = run(
        "compare", save_sites("sites.npz"), "--protocol", "ce-vits", "--seeds", 3, "-o", "runs.csv"
    )
    for title in [
        "Table I:",
        "Table II:",
        "Figure 3:",
        "Figure 4:",
        "What a new source should expect",
    ]:
        assert title in result.stdout
    rows = rows_of(Path("runs.csv").read_text())
    assert {row["source"] for row in rows} == {"", "north", "'" + SITES[1]}
    for method, promise in [(f"expert:{SITES[1]}", "none"), ("ce-vits", "yes")]:
        own = [
            row
            for row in rows
            if (row["method"], row["source"], row["guarantee"]) == (method, "", "marginal")
        ]
        coverage = np.mean([float(row["coverage"]) for row in own])
        assert len(own) == 3
        assert re.search(rf"{re.escape(method)} +{promise} +{coverage:.3f} ", result.stdout)


class TestAugment:
    @pytest.fixture(autouse=True)
    def _images(self):
        write_class_folders("images", each=20)
        write_encoder("encoder")
        paths = [
            *Path("images").glob("bcc/*"),
            *sorted(Path("images").glob("mel/*"))[:12],
            Path("images/nv/0.png"),
        ]
        lines = [
            f"{path},{path.parent.name},{'b' if 'mel/1' in str(path) else 'a'}\n" for path in paths
        ]
        Path("some.csv").write_text("path,label,source\n" + "".join(lines))

    def embedded(self, *options, data="some.csv"):
        run("embed", data, "--encoder", "encoder", "-o", "out.npz", *options)
        return dict(np.load("out.npz"))

    def test_each_sources_rare_classes_are_topped_up_and_the_rows_are_untouched(self):
        plain, out = self.embedded(), self.embedded("--augment", 15)
        assert (out["features"] == plain["features"]).all()
        cell_of = dict(zip(out["ids"], np.char.add(out["source"], out["labels"]), strict=True))
        cells, counts = np.unique(
            [cell_of[name] for name in out["augmented_ids"]], return_counts=True
        )
        assert dict(zip(cells, counts, strict=True)) == {"amel": 8, "anv": 8, "bmel": 4}
        assert len(np.unique(out["augmented_features"], axis=0)) == len(out["augmented_ids"])
        assert (
            self.embedded("--augment", 15, "--threads", 1)["augmented_features"]
            == out["augmented_features"]
        ).all()
        assert (
            self.embedded("--augment", 15, "--seed", 1)["augmented_features"]
            != out["augmented_features"]
        ).any()

    def test_copies_train_an_expert_and_do_nothing_else(self):
        results = []
        for options in [[], ["--augment", 40]]:
            self.embedded(*options, data="images")
            run("fit", "out.npz", "-o", "model.cset")
            run("expert", "train", "out.npz", "-o", "a.expert", "--held-out", "held.npz")
            results.append(
                (
                    Path("model.cset").read_bytes(),
                    run("predict", "model.cset", "out.npz").stdout,
                    np.load("held.npz").files,
                )
            )
        assert results[0] == results[1]
        report = json.loads(run("inspect", "a.expert", "--json").stdout)
        assert report["copies"] == report["rows"]

    def test_a_copy_keeps_the_centre_and_has_no_blank_corners(self):
        Path("discs/a").mkdir(parents=True)
        y, x = np.mgrid[:96, :96] - 47.5
        disc = np.where(np.hypot(x, y)[..., None] < 20, [250, 20, 20], [20, 200, 20]).astype(
            np.uint8
        )
        Image.fromarray(disc).save("discs/a/0.png")
        original = flat_features(Image.fromarray(disc).resize((SIDE, SIDE))).reshape(3, SIDE, SIDE)
        for copy in self.embedded("--augment", 9, data="discs")["augmented_features"].reshape(
            8, 3, SIDE, SIDE
        ):
            assert (np.sign(copy[:, 5:7, 5:7]) == np.sign(original[:, 5:7, 5:7])).all()
            assert (copy[:2].max(0) > 0).mean() > 0.9  # Red or green, and so not black.

    def test_it_needs_labels_and_distinct_ids(self):
        options = ["--encoder", "encoder", "--augment", 5, "-o", "out.npz"]
        refused("embed", "images/nv", *options, saying=["no labels"])
        Path("twice.csv").write_text("path,label,id\nimages/nv/0.png,nv,x\nimages/nv/1.png,nv,x\n")
        refused("embed", "twice.csv", *options, saying=["row 3", "same id"])
