"""Network disks, a job's limit of memory, and a home that cannot be written."""

import fcntl
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command_line import on_odd_machine, refused, run
from h5_files import write_h5
from samples import arrays, save, write_class_folders, write_encoder, write_model

DISKS = ["no-locks", "mandatory-locks"]


@pytest.fixture
def predict():
    run("fit", save("support.npz"), "-o", "model.cset")
    return "predict", "model.cset"


@pytest.mark.parametrize("disk", DISKS)
def test_embed_writes_and_resumes_on_a_network_disk(disk):
    embed = ("embed", write_class_folders("images"), "--encoder", write_encoder("encoder"), "-o")
    run(*embed, "local.npz")
    Path("out.npz.partial").write_bytes(bytes(5000))
    run(*embed, "out.npz", env=on_odd_machine(disk))
    assert Path("out.npz").read_bytes() == Path("local.npz").read_bytes()


@pytest.mark.parametrize("disk", DISKS)
def test_processes_share_a_log_on_a_network_disk(predict, disk):
    machine = on_odd_machine(disk)
    days = [save(f"{k}.npz", 5000, k + 1, ids=[f"{k}/{i}" for i in range(5000)]) for k in range(5)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda day: run(*predict, day, "--log", "log.jsonl", env=machine), days))
    lines = Path("log.jsonl").read_text().splitlines()[1:]
    assert len({json.loads(line)["id"] for line in lines}) == len(lines) == 25_000
    monitored = run("monitor", "model.cset", "log.jsonl", "--json", env=machine)
    assert json.loads(monitored.stdout)["rows"] == 25_000
    assert not list(Path().glob("*.lock"))


def test_the_lock_of_a_killed_writer_is_named(predict):
    Path("log.jsonl.lock").mkdir()
    Path("log.jsonl").touch()
    words = (*predict, "support.npz", "--log", "log.jsonl")
    refused(*words, saying=["log.jsonl.lock", "remove"], env=on_odd_machine("no-locks"))


def test_a_locked_h5_file_is_not_called_damaged(predict):
    slide = write_h5("slide.h5", arrays()["features"])
    run(*predict, slide, env=on_odd_machine("no-locks"))
    with Path(slide).open("r+b") as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        assert "damaged" not in refused(*predict, slide, saying=["slide.h5", "locked"]).stderr


# The process's line in `cgroup`, the part of the tree that is mounted, and the file of the limit.
GROUPS = {
    "slurm": ("0::/slurm/job_7/step_0", "/", "slurm/job_7/memory.max"),
    "systemd": ("0::/system.slice/a.service", "/", "system.slice/a.service/memory.max"),
    "version 1": ("5:cpu:/\n4:memory:/slurm/job_7", "/", "slurm/job_7/memory.limit_in_bytes"),
    "container": ("4:memory:/docker/abc", "/docker/abc", "memory.limit_in_bytes"),
}


@pytest.mark.parametrize(("own", "top", "name"), GROUPS.values(), ids=GROUPS)
def test_a_jobs_limit_of_memory_is_seen(own, top, name):
    kind = "cgroup2 cgroup2 rw" if name.endswith("max") else "cgroup cgroup rw,memory"
    Path("cgroup").write_text(own + "\n")
    Path("mountinfo").write_text(f"36 25 0:30 {top} {Path.cwd()}/tree rw shared:9 - {kind}\n")
    limit = Path("tree", name)
    limit.parent.mkdir(parents=True)
    fit = ("fit", save("rows.npz", 1500), "--solver", "ridge", "-o", "model.cset")
    for unlimited in ("max", 2**63 - 4096):
        limit.write_text(f"{unlimited}\n")
        run(*fit, env=on_odd_machine("limited"))
    limit.write_text(f"{20 << 20}\n")
    refused(*fit, saying=["rows.npz", "20 MB"], env=on_odd_machine("limited"))


def test_a_native_model_runs_without_a_home():
    Path("home").touch()  # Not even root can make a folder in a file.
    homeless = {name: x for name, x in os.environ.items() if name != "XDG_CACHE_HOME"}
    embed = ("embed", write_class_folders("images"), "--encoder", write_model("model"))
    result = run(*embed, "-o", "out.npz", env=homeless | {"HOME": os.path.abspath("home")})
    assert "XDG_CACHE_HOME" in result.stderr
