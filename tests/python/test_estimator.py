"""ConformalClassifier and ConformalWrapper, beside scikit-learn and the command."""

import pickle
import re
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import ROOT, rows_of, run
from samples import CLASSES, arrays, p_values, save
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import coverset
from coverset import ConformalClassifier

X, NEW = arrays(90)["features"], arrays(400, 1)["features"]
Y, NEW_Y = (np.array(CLASSES)[np.arange(rows) % 3] for rows in (90, 400))
PROTOTYPES = {"prototypes": arrays()["prototypes"], "logit_scale": 30}

EXPECTED_FAILURES = {
    "check_estimators_dtypes": "its integers include a row of zeros, which has no direction",
}


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    results = check_estimator(
        ConformalClassifier(), expected_failed_checks=EXPECTED_FAILURES, on_fail=None
    )
    failed = {x["check_name"]: x["exception"] for x in results if x["status"] == "failed"}
    assert failed == {}
    assert {x["check_name"] for x in results if x["status"] == "xfail"} == set(EXPECTED_FAILURES)


@pytest.mark.parametrize(
    ("parameters", "options"),
    [
        ({}, ""),
        ({"solver": "ss-text", "guarantee": "marginal"}, "--solver ss-text --guarantee marginal"),
        ({"conformity_score": "aps", "random_state": 3}, "--score aps --seed 3"),
        ({"solver": "clap", "alpha": {"mel": 0.3, None: 0.2}}, "--solver clap --alpha 0.2,mel=0.3"),
    ],
)
def test_python_and_the_command_share_a_file_and_their_answers(parameters, options):
    groups = np.arange(90) // 2
    run("fit", save("support.npz", 90, group=groups), *options.split(), "-o", "command.cset")
    classifier = ConformalClassifier(**parameters, **PROTOTYPES).fit(X, Y, groups=groups)
    classifier.save("python.cset")
    assert Path("python.cset").read_bytes() == Path("command.cset").read_bytes()

    expected = p_values("command.cset", save("new.npz", 400, 1))
    for one in (classifier, coverset.load("command.cset"), pickle.loads(pickle.dumps(classifier))):
        np.testing.assert_array_equal(one.predict_p(NEW), expected)
        np.testing.assert_array_equal(one.predict_set("new.npz"), np.load("p_values.npz")["sets"])
    frame = classifier.predict_all(NEW).to_frame()
    printed = pd.DataFrame(rows_of(run("predict", "command.cset", "new.npz").stdout))
    assert list(frame.columns) == [*printed.columns[:-2], "familiarity", "decision"]
    assert (
        frame.iloc[:, :5].astype(str).to_numpy().tolist() == printed.iloc[:, :5].to_numpy().tolist()
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("solver", ["ridge", "ss-text", "tip-adapter"])
def test_a_few_rows_get_the_answers_of_a_full_batch_to_the_bit(solver):
    """At the size of real use, where the BLAS takes other paths than in the small tests."""
    random = np.random.default_rng(0)
    rows = random.standard_normal((256 + 192, 512), np.float32)
    classifier = ConformalClassifier(solver, prototypes=rows[:16]).fit(
        rows[:256], np.arange(256) % 16
    )
    whole = classifier.predict_proba(rows[256:])
    for count in range(1, 20):
        np.testing.assert_array_equal(classifier.predict_proba(rows[-count:]), whole[-count:])


@pytest.mark.parametrize("names", [[10, 2, 5], [-1.0, 0.0, 3.0], ["nv", "007", "Меланома"]])
def test_labels_come_back_as_they_went_in(names):
    labels = np.array(names)[np.arange(90) % 3]
    classifier = ConformalClassifier().fit(X, pd.Series(labels))
    np.testing.assert_array_equal(classifier.classes_, np.unique(labels), strict=False)
    assert (classifier.predict(X) == labels).all()
    classifier.save("a.cset")
    assert (coverset.load("a.cset").predict(X) == labels).all()


def test_pandas_and_other_layouts_give_the_same_answers():
    expected = ConformalClassifier().fit(X, Y).predict_p(NEW)
    frame, new = (pd.DataFrame(x).add_prefix("f") for x in (X, NEW))
    classifier = ConformalClassifier().fit(frame, pd.Categorical(Y))
    np.testing.assert_array_equal(classifier.predict_p(new), expected)
    np.testing.assert_array_equal(classifier.predict_p(new.iloc[:, ::-1]), expected)
    classifier.fit(X.tolist(), list(Y))
    for rows in (np.asfortranarray(NEW), NEW.astype(float), NEW.repeat(2, 1)[:, ::2]):
        np.testing.assert_array_equal(classifier.predict_p(rows), expected)


def test_tensors_even_with_gradients():
    class Tensor:
        """As PyTorch's, which this environment does without."""

        def __init__(self, values, needs_gradient=True):
            self.values, self.needs_gradient = values, needs_gradient

        def detach(self):
            return Tensor(self.values, needs_gradient=False)

        def float(self):
            return self

        def __array__(self, dtype=None, copy=None):
            assert not self.needs_gradient
            return self.values

    found = ConformalClassifier().fit(Tensor(X), Y).predict_p(Tensor(NEW))
    np.testing.assert_array_equal(found, ConformalClassifier().fit(X, Y).predict_p(NEW))


def test_a_float32_array_is_not_copied():
    classifier = ConformalClassifier().fit(X, Y)
    rows = np.tile(NEW, (50, 1))
    rows.flags.writeable = False
    tracemalloc.start()
    classifier.predict_p(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 10


def test_pipelines_and_clones():
    pipeline = make_pipeline(PCA(8), ConformalClassifier(alpha=0.2))
    assert cross_val_score(pipeline, X, Y, cv=2).min() > 0.7
    pipeline = clone(pipeline).fit(X, Y, conformalclassifier__groups=np.arange(90) // 2)
    assert pipeline[-1].summary_.groups == 45
    assert pipeline[-1].predict_set(pipeline[:-1].transform(NEW)).shape == (400, 3)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_wrapper_calibrates_any_classifier(model, classes):
    rows = arrays(6000, 2)["features"]
    labels = np.array(["nv", "mel", "bcc"])[np.arange(6000) % 3 % classes]
    with pytest.raises(NotFittedError):
        coverset.ConformalWrapper(clone(model)).fit(rows, labels)
    model = clone(model).fit(rows[:30], labels[:30])
    wrapper = clone(coverset.ConformalWrapper(model, alpha=0.2, plain_sets=True)).fit(
        rows[30:3000], labels[30:3000]
    )
    np.testing.assert_array_equal(wrapper.predict(NEW), model.predict(NEW))
    result = coverset.evaluate(pickle.loads(pickle.dumps(wrapper)), rows[3000:], labels[3000:])
    assert result.coverage == pytest.approx(0.8, abs=3.5 * np.sqrt(2 * 0.16 / 3000))


def with_value(value):
    rows = X.copy()
    rows[41] = value
    return rows


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, (with_value(np.nan), Y), "row 41.*NaN"),
        ({}, (with_value(0), Y), "row 41.*zero"),
        ({}, (X[0], Y), "2D array"),
        ({}, (X.astype(str).astype(object) + "x", Y), "could not convert"),
        ({}, (X, Y[1:]), "90 rows"),
        ({}, (X, X[:, 0]), "continuous"),
        ({}, (X, [None, *Y[1:]]), "row 0.*missing"),
        ({}, (X, ["MEL", *Y[1:]]), "letter case"),
        ({}, (X, ["a"] * 90), "one class"),
        ({}, (X, Y, np.zeros(90)), "one group"),
        ({}, (X, Y, [1, 2]), "groups has the shape"),
        ({"solver": "lasso"}, (X, Y), "one of ridge"),
        ({"solver": 3}, (X, Y), "solver cannot be 3"),
        ({"solver": "ss-text"}, (X, Y), "prototypes"),
        ({"prototypes": np.ones((3, 4))}, (X, Y), "width 4"),
        ({"alpha": 1.5}, (X, Y), "below 1"),
        ({"alpha": [0.1]}, (X, Y), "alpha cannot be"),
        ({"guarantee": "source"}, (X, Y), "source"),
        ({"n_jobs": 0}, (X, Y), "n_jobs"),
    ],
)
def test_bad_input_to_fit(parameters, arguments, message):
    classifier = ConformalClassifier().fit(X, Y).set_params(**parameters)
    with pytest.raises(ValueError, match=message):
        classifier.fit(*arguments)
    with pytest.raises(NotFittedError):
        classifier.predict_set(NEW)


def test_bad_input_after_fit():
    classifier = ConformalClassifier().fit(X, Y)
    for rows, message in [
        (with_value(np.inf), "row 41.*infinite"),
        (X[:, 1:], "19 features"),
        (X[0], "2D"),
    ]:
        with pytest.raises(ValueError, match=message):
            classifier.predict_set(rows)
    with pytest.raises(ValueError, match="unknown class"):
        classifier.predict_set(X, alpha={"scc": 0.1})
    with pytest.raises(ValueError, match="No such file"):
        coverset.load("absent.cset")
    with pytest.raises(RuntimeError, match="cannot write"):
        classifier.save("absent/a.cset")


def test_the_librarys_warnings_are_pythons():
    with pytest.warns(coverset.CoversetWarning, match="4 of the 9 needed") as caught:
        small = ConformalClassifier().fit(X[:12], Y[:12])
    assert caught[0].filename == __file__
    with pytest.warns(coverset.CoversetWarning, match="never be ruled out"):
        assert small.predict_set(X[:12]).all()
    with pytest.warns(coverset.GuaranteeWarning, match="unlike the labelled"):
        ConformalClassifier().fit(X, Y).predict_set(-NEW)
    by_source = ConformalClassifier(guarantee="source").fit(X, Y, sources=["a"] * 90)
    with pytest.warns(coverset.CoversetWarning, match="not from a calibrated source"):
        assert by_source.predict_set(NEW, sources=["b"] * 400).all()


def test_threads_share_a_classifier():
    classifier = ConformalClassifier(n_jobs=1).fit(X, Y)
    found = []
    threads = [
        threading.Thread(target=lambda: found.append(classifier.predict_p(NEW))) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    np.testing.assert_array_equal(found, [classifier.predict_p(NEW)] * 8)


def test_the_gil_is_released_and_ctrl_c_stops_the_work():
    """The call would take hours. Another thread has to run to report that it began."""
    script = """
import signal, threading
import numpy as np, coverset
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
rows = np.random.default_rng(0).standard_normal((10**6, 8), np.float32)
slow = coverset.ConformalClassifier("zs-lp", procedure="full", prototypes=rows[:4])
slow.fit(rows[:200], np.arange(200) % 4)
threading.Timer(0.5, lambda: print("begun", flush=True)).start()
try:
    slow.predict_p(rows)
except KeyboardInterrupt:
    print("stopped", slow.predict_p(rows[:1]).shape)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as child:
        watchdog = threading.Timer(120, child.kill)
        watchdog.start()
        assert child.stdout.readline() == "begun\n"
        child.send_signal(signal.SIGINT)
        assert child.stdout.readline() == "stopped (1, 4)\n"
        watchdog.cancel()


def test_the_stubs_and_versions_are_current():
    stubgen = [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "coverset._native"]
    subprocess.check_call([*stubgen, "-p", ROOT / "python/bindings/stubs.pattern", "-o", "new.pyi"])
    stored = (ROOT / "python/coverset/_native.pyi").read_text()
    assert set(re.findall(r"(?:def|class) \w+", Path("new.pyi").read_text())) == set(
        re.findall(r"(?:def|class) \w+", stored)
    )
    for name in ("pyproject.toml", "packaging/recipe.yaml", "CHANGELOG.md"):
        assert coverset.__version__ in (ROOT / name).read_text()
