"""A log holds whole runs of one predictor, and loses none."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from command_line import BIN, on_odd_machine, refused, run
from samples import save

LOG = Path("log.jsonl")
PREDICT = ("predict", "model.cset", "new.npz", "--log", LOG)
ROWS = 1800


@pytest.fixture(autouse=True)
def _a_model_and_new_rows():
    run("fit", save("support.npz", 300), "-o", "model.cset")
    save("new.npz", ROWS, 1)


def logged_rows():
    return json.loads(run("monitor", "model.cset", LOG, "--json").stdout)["rows"]


@pytest.mark.parametrize(
    ("shared", "own"),
    [
        (("--score", "aps"), ("--deterministic",)),
        ((), ("--ignore-groups",)),
        ((), ("--count", "images")),
        (("--solver", "ss-text"), ("--visual-weight", 3)),
        (("--max-error", 0.3, "--random-sample"), ("--max-error", 0.2)),
    ],
)
def test_predictors_that_can_answer_differently_share_no_log(shared, own):
    fit = ("fit", save("support.npz", 600, group=[f"p{i // 2}" for i in range(600)]))
    run(*fit, *shared, "-o", "model.cset")
    run(*PREDICT)
    run(*fit, *shared, "-o", "model.cset")
    run(*PREDICT)
    run(*fit, *(shared[2:] if own[0] in shared else shared), *own, "-o", "model.cset")
    refused(*PREDICT, saying=["another predictor"])


def test_a_run_whose_output_fails_logs_nothing():
    run(*PREDICT)
    with Path("/dev/full").open("w") as full:
        refused(*PREDICT, stdout=full, saying=["cannot write"])


@pytest.mark.parametrize("blocked", ["sets.csv", "report.html"])
def test_a_run_whose_file_cannot_be_put_in_place_logs_nothing(blocked):
    run(*PREDICT)
    before = LOG.read_bytes()
    with stalled("-o", "sets.csv", "--report", "report.html") as process:
        Path(blocked).mkdir()
    assert process.returncode == 1
    assert LOG.read_bytes() == before


@contextlib.contextmanager
def stalled(*words):
    """The command, stopped in the middle of a write to the log. It goes on after the block."""
    command = [BIN / "coverset", *PREDICT, *words]
    options = {"env": on_odd_machine("stalling"), "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, **options) as process:
        try:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            yield process
        finally:
            process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_signal_in_the_middle_of_a_write_loses_no_earlier_row(ending):
    run(*PREDICT)
    before = LOG.read_bytes()
    with stalled("-o", "sets.csv") as process:
        assert len(before) < LOG.stat().st_size < 1.9 * len(before)
        process.send_signal(ending)
    assert process.returncode == -ending
    assert LOG.read_bytes().startswith(before)
    kept = logged_rows()
    if ending == signal.SIGTERM:
        assert kept == 2 * ROWS
        assert len(Path("sets.csv").read_text().splitlines()) == 1 + ROWS
    run(*PREDICT)
    assert logged_rows() == kept + ROWS >= 2 * ROWS


def test_an_empty_log_that_others_could_read_becomes_its_owners_alone():
    LOG.touch()
    LOG.chmod(0o666)
    run(*PREDICT)
    assert LOG.stat().st_mode & 0o777 == 0o600
