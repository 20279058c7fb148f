"""Each form of input, under each reading option, gives the rows that were meant or is refused.

The expected answers come from plain arrays. Each pair of form and case has a seed of its own.
"""

import contextlib
import json
import re
import zlib
from pathlib import Path

import dask
import dask.array
import numpy as np
import pandas as pd
import pytest
import routes
from command_line import run
from h5_files import write_h5
from routes import CASES, FORMS, NAME, Study
from samples import CLASSES, write_encoder
from serving import Server

import coverset
from coverset import ConformalClassifier, _native
from coverset.options import fields_of

REFUSALS = (coverset.InputError, coverset.OptionError)
pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")


@pytest.fixture(autouse=True)
def _encoder_and_scheduler():
    write_encoder("encoder", side=routes.SIDE)
    with dask.config.set(scheduler="synchronous"):
        yield


def seed_of(*names):
    return zlib.crc32(" ".join(names).encode())


def findings_in(label):
    return sorted(set(label.lower().split("|")) & set(CLASSES))


def plain_arrays(study):
    """X, y, groups and sources."""
    meant = study.meant
    y = meant["label"].to_numpy(str)
    if not set(y) <= set(CLASSES):
        y = pd.DataFrame([{x: int(x in findings_in(label)) for x in CLASSES} for label in y])
    X = np.stack(list(meant["values"])).astype(np.float32)
    return X, y, meant["group"].to_numpy(str), meant["source"].to_numpy(str)


def fitted_plainly(study):
    return ConformalClassifier(content=study.content, **study.parameters).fit(*plain_arrays(study))


def p_table(classifier, study):
    X, _, _, sources = plain_arrays(study)
    if study.content != "features":  # Bare outputs stand in the predictor's order.
        X = X[:, [CLASSES.index(name) for name in classifier.classes_]]
    table = pd.DataFrame(classifier.predict_p(X, sources=sources), columns=classifier.classes_)
    return table.sort_index(axis=1)


def names_in(ids):
    return [re.search(NAME, name)[0] for name in ids]


def assert_same_rows(rows, meant, columns=("label", "group", "source")):
    rows = rows.assign(id=names_in(rows["id"])).sort_values("id")
    meant = meant.sort_values("id")
    assert list(rows["id"]) == list(meant["id"])
    if "label" in columns:
        assert list(map(findings_in, rows["label"])) == list(map(findings_in, meant["label"]))
    if "source" in columns:
        assert list(rows["source"]) == list(meant["source"])
    assert list(pd.factorize(rows["group"])[0]) == list(pd.factorize(meant["group"])[0])


def assert_same_p_values(ids, p_values, expected, meant):
    def in_order(names, values):
        return [row for _, row in sorted(zip(names, np.round(values, 9).tolist(), strict=True))]

    np.testing.assert_allclose(in_order(names_in(ids), p_values), in_order(meant["id"], expected))


class Route:
    """A study in one form. Each use reads it anew, and compares it with the plain arrays."""

    def __init__(self, form, study, other):
        write, self.traits = FORMS[form]
        written = write(study)
        self.study, self.other, self.X, self.y = study, other, written.X, written.y
        self.options = written.beside | study.options
        self.encoder = {"encoder": "encoder"} if "pixels" in self.traits else {}
        self.columns = ["label", "group"] + ([] if form == "folder" else ["source"])
        self.reference = fitted_plainly(other)

    def fit(self):
        options, y = self.options | self.encoder, self.y
        if "array" in self.traits and "labels" in options:
            y = options.pop("labels")
        fitted = ConformalClassifier(**self.study.parameters).fit(self.X, y, **options)
        assert fitted.summary_.rows == len(self.study.meant)
        assert fitted.summary_.groups == self.study.meant["group"].nunique()
        if self.study.content == "features":
            assert list(fitted.classes_) == options.get("classes", list(fitted.classes_))
        expected = p_table(fitted_plainly(self.study), self.other)
        assert len(np.unique(expected)) > 3
        pd.testing.assert_frame_equal(p_table(fitted, self.other), expected)

    def evaluate(self):
        X, y, groups, sources = plain_arrays(self.study)
        expected = coverset.evaluate(self.reference, X, y, groups=groups, sources=sources)
        found = coverset.evaluate(self.reference, self.X, self.y, **self.options, **self.encoder)
        by = "finding" if self.reference.summary_.findings else "class"
        pd.testing.assert_frame_equal(found.to_frame(by), expected.to_frame(by))

    def listing(self):
        if self.encoder:
            rows = coverset.embed(self.X, **self.options, **self.encoder).to_frame()
        elif isinstance(self.X, str):
            rows = coverset.read(self.X, **self.options).to_frame()
        else:
            rows = coverset.split(self.X, self.y, **self.options)
        self.check_listed(rows)

    def dask_embed(self):
        self.check_listed(coverset.dask.embed(self.X, **self.options, **self.encoder).to_frame())

    def check_listed(self, rows):
        assert_same_rows(rows, self.study.meant, self.columns)

    def predict(self):
        answers = self.reference.predict_all(self.X, **self.options, **self.encoder)
        self.check_answers(answers.to_frame())

    def dask_predict(self):
        answers = coverset.dask.predict(self.reference, self.X, **self.options, **self.encoder)
        self.check_answers(answers)

    def check_answers(self, answers):
        columns = [name for name in self.columns if name != "label" or self.y is None]
        assert_same_rows(answers, self.study.meant, columns)
        expected = p_table(self.reference, self.study)
        found = answers[[f"pvalue_{name}" for name in expected]].to_numpy()
        assert_same_p_values(answers["id"], found, expected.to_numpy(), self.study.meant)

    def uses(self, case):
        if case == "order of classes":
            return [self.fit]
        if case in ("single_label", "merge_labels"):  # These say nothing of rows to predict.
            return [self.fit, self.evaluate]
        uses = [self.fit, self.evaluate, self.listing, self.predict, self.dask_predict]
        return uses + ([self.dask_embed] if self.encoder else [])

    def use_in_every_way(self, case):
        for use in self.uses(case):
            use()


def studies(form, case):
    """The rows to read, and other patients' rows."""
    other = Study(seed_of(form, case, "other"))
    CASES[case].alter(other)
    return CASES[case].study(seed_of(form, case)), other


def names_option(error, option):
    """An option that is also an everyday word must be marked as an option."""
    return re.search(option if "_" in option else rf"`{option}`|\b{option}=", str(error))


@contextlib.contextmanager
def or_refused(*options):
    try:
        yield
    except REFUSALS as error:
        if not any(names_option(error, option) for option in options):
            raise


def verdict(form, case):
    traits, case = FORMS[form][1] | {None}, CASES[case]
    if case.held_by not in traits:
        return None
    if (form, case.option) == ("h5", "tile"):  # It has another meaning, and a test of its own.
        return None
    if case.needs not in traits:
        return "refused"
    return "read" if case.sure_with in traits else "either"


def pairs(wanted):
    found = [(form, case) for form in FORMS for case in CASES if verdict(form, case) == wanted]
    return pytest.mark.parametrize(("form", "case"), found)


@pairs("read")
def test_the_rows_that_were_meant_are_read(form, case):
    Route(form, *studies(form, case)).use_in_every_way(case)


@pairs("either")
def test_an_option_is_obeyed_or_refused(form, case):
    study, other = studies(form, case)
    uses, options = [], list(study.options)
    with or_refused(*options):
        uses = Route(form, study, other).uses(case)
    for use in uses:
        with or_refused(*options):
            use()


@pairs("refused")
def test_an_option_that_means_nothing_for_a_form_is_refused(form, case):
    option = CASES[case].option
    study, other = studies(form, "plain")
    study.options = {option: studies(form, case)[0].options[option]}
    uses = []
    with or_refused(option):  # The writing of a part is itself a use.
        uses = Route(form, study, other).uses(case)
    for use in uses:
        with pytest.raises(REFUSALS) as refusal:
            use()
        assert names_option(refusal.value, option), (use.__name__, refusal.value)


@pytest.mark.parametrize("case", [name for name, case in CASES.items() if case.option])
def test_the_loss_of_an_option_would_be_noticed(case):
    form = next(form for form in FORMS if verdict(form, case) == "read")
    route = Route(form, *studies(form, case))
    if case == "order of classes":
        assert list(route.reference.classes_) != route.options["classes"]
        return
    del route.options[CASES[case].option]
    with pytest.raises((AssertionError, ValueError)):
        route.use_in_every_way(case)


def test_every_reading_option_has_a_case_and_most_pairs_must_be_read():
    data = _native.Data()
    options = {name.replace("label_columns", "label_column") for name in fields_of(data.read)}
    # The first is `labels` in memory. The second needs bags, and test_only_images.py has it.
    options -= {"label_table", "trust_groups"}
    options -= {"blocks", "add_features"}  # They change the values, and test_blocks.py has them.
    assert options | set(fields_of(data.images)) <= {case.option for case in CASES.values()}
    verdicts = [x for form in FORMS for case in CASES if (x := verdict(form, case))]
    assert verdicts.count("read") > len(verdicts) / 2


def test_tile_gives_the_side_of_the_tiles_in_an_h5_file():
    write_h5("slide.h5", Study(0).values)
    assert set(coverset.read("slide.h5").to_frame()["side"]) == {512}
    assert set(coverset.read("slide.h5", tile=300).to_frame()["side"]) == {300}


@pytest.mark.parametrize("case", ["plain", "findings", "classes", "group_by"])
def test_a_dask_array_in_several_chunks(case):
    route = Route("array", *studies("dask array", case))
    route.X = dask.array.from_array(route.X, (7, 2))
    route.dask_predict()


@pytest.mark.parametrize(
    ("option", "value"),
    [("group_by", r"(im\w)"), ("group_column", "group"), ("label_column", "label")],
)
@pytest.mark.parametrize("lines", [routes.with_values, lambda study: study.values])
def test_two_answers_to_one_question_are_refused(lines, option, value):
    study = Study(0)
    given = {"y": study.table["label"], "groups": study.table["group"], "ids": study.table["id"]}
    if isinstance(X := lines(study), pd.DataFrame):
        given = {"y": given["y"]} if option == "label_column" else {"groups": given["groups"]}
    with pytest.raises(REFUSALS, match=option):
        ConformalClassifier().fit(X, **given, **{option: value})


@pytest.mark.parametrize("new", ["table", "workbook", "DataFrame", "part of a table"])
@pytest.mark.parametrize("support", ["table", "DataFrame", "part of a table"])
def test_features_with_names_are_found_in_any_order(support, new, monkeypatch):
    study, other = studies(support + new, "plain")
    names = [f"{a}_{b}" for a in "abcdefgh" for b in ("low", "high", "mid", "span", "sum", "top")]
    study.columns = other.columns = names
    # The row that stands for a patient is drawn by a hash, which follows the columns' order.
    study.table["group"] = study.meant["group"] = study.table["id"]
    fitted = ConformalClassifier().fit(FORMS[support][0](study).X)
    Path("new").mkdir()
    monkeypatch.chdir("new")
    answers = fitted.predict_all(FORMS[new][0](other).X)
    expected = p_table(fitted_plainly(study), other).to_numpy()
    assert_same_p_values(answers.ids, answers.p_values, expected, other.meant)


def flags_of(options):
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        words += [flag] if value is True else [flag, ",".join(map(str, np.atleast_1d(value)))]
    return words


def check_reply(reply, reference, study):
    reply = json.loads(reply)
    rows = pd.DataFrame(reply["rows"])
    assert_same_rows(rows, study.meant, ["group", "source"])
    expected = p_table(reference, study)
    found = pd.DataFrame(list(rows["p_values"]), columns=reply["classes"])[
        expected.columns
    ].to_numpy()
    assert_same_p_values(rows["id"], found, expected.to_numpy(), study.meant)


SERVED = ["frame", "pixel_rules"]


@pytest.mark.parametrize("case", ["plain", "findings", *SERVED])
def test_uploaded_images(case):
    study, other = studies("upload", case)
    (reference := fitted_plainly(other)).save("model.cset")
    table = study.shuffled(routes.listed(study))
    fields = [(name, cell) for name in ("group", "source") for cell in table[name]]
    with Server("model.cset", "--encoder", "encoder", *flags_of(study.options)) as server:
        check_reply(server.images(*map(Path, table["path"]), *fields), reference, study)


@pytest.mark.parametrize("case", ["plain", "findings", "probabilities"])
def test_uploaded_values(case):
    study, other = studies("upload", case)
    (reference := fitted_plainly(other)).save("model.cset")
    details = {f"{name}s": list(study.table[name]) for name in ("id", "group", "source")}
    with Server("model.cset") as server:
        check_reply(server.features(study.values, **details), reference, study)


@pytest.mark.parametrize("case", [x for x in CASES if CASES[x].option == x and x not in SERVED])
def test_the_server_refuses_the_other_options(case):
    study, _ = studies("upload", case)
    fitted_plainly(Study(0)).save("model.cset")
    flags = flags_of({case: study.options[case]})
    serve = ("serve", "model.cset", "--encoder", "encoder", "--port", 0)
    assert flags[0] in run(*serve, *flags, status=2, timeout=30).stderr
