"""Each way of installing, from a clone of HEAD that is moved away before anything runs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import ROOT, refused, run
from hub import serving
from PIL import Image
from samples import arrays, save, table, write_class_folders, write_encoder, write_model
from serving import Server

INSTALLER = os.environ.get("INSTALLER", "micromamba")
BARE = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent"}
MAIN_JOB = """
import json, coverset
from sklearn.base import clone
clf = clone(coverset.ConformalClassifier()).fit("support.npz")
clf.save("python.cset")
size = clf.predict_set("test.npz").sum(1).mean()
print(json.dumps([size, coverset.evaluate(clf, "test.npz").coverage]))
"""


def call(*words, **options):
    subprocess.check_call([str(word) for word in words], **options)


@pytest.fixture
def clone():
    call("git", "clone", "--quiet", ROOT, "clone")
    return Path("clone").resolve()


def system_python():
    """3.11, as the wheel needs, and not from conda."""
    found = shutil.which("python3.11")
    if not found or "conda" in found:
        pytest.skip("needs a python3.11 on PATH that is not conda's")
    return found


def assert_main_job(prefix, tables, images):
    Path("clone").rename("moved")
    installed = {"program": Path(prefix, "bin/coverset").resolve(), "env": BARE}
    run("fit", save("support.npz", 90), "-o", "command.cset", **installed)
    assert (
        len(
            run(
                "predict", "command.cset", save("test.npz", 300, 1), **installed
            ).stdout.splitlines()
        )
        == 301
    )
    result = json.loads(run("evaluate", "command.cset", "test.npz", "--json", **installed).stdout)
    python = run("-c", MAIN_JOB, program=Path(prefix, "bin/python").absolute(), env=BARE)
    assert json.loads(python.stdout) == pytest.approx([result["size"], result["coverage"]])
    assert result["coverage"] > 0.8
    assert Path("python.cset").read_bytes() == Path("command.cset").read_bytes()

    table().to_csv("t.csv")
    table().to_parquet("t.parquet")
    on_images = (write_class_folders("images"), "--encoder", write_encoder("encoder"))
    for present, data in [(tables, ["t.csv"]), (tables, ["t.parquet"]), (images, on_images)]:
        if present:
            run("fit", *data, "-o", "other.cset", **installed)
            assert run("predict", "other.cset", data[0], **installed).stdout.startswith("id,")
        else:
            refused(
                "fit", *data, "-o", "other.cset", saying=["made without", "make build"], **installed
            )


def assert_serves(prefix):
    with Server("command.cset", program=Path(prefix, "bin/coverset").resolve(), env=BARE) as server:
        assert len(json.loads(server.features(arrays(5, 1)["features"]))["rows"]) == 5


def assert_example_builds(prefix, tools):
    shutil.copytree("moved/examples", "examples")
    environment = BARE | {
        "PATH": f"{tools}/bin:/usr/bin:/bin",
        "CMAKE_PREFIX_PATH": f"{prefix}:{tools}",
    }
    for step in (["-S", "examples", "-B", "example", "-G", "Ninja"], ["--build", "example"]):
        call(f"{tools}/bin/cmake", *step, env=environment)
    assert 850 < int(run(program="example/sets", env=BARE).stdout.split()[0]) < 950


def assert_reads_images_with_no_pytorch(prefix, monkeypatch):
    assert not list(Path(prefix).glob("lib/*/site-packages/torch"))
    write_model("hub/google/siglip-base-patch16-224")
    for k, path in enumerate(sorted(write_class_folders("new", 3, 1).glob("*/*"))):
        picture = Image.open(path).copy()
        path.unlink()
        picture.save(path.with_suffix((".jpg", ".png", ".tif")[k % 3]))
    with serving("hub", monkeypatch):
        kept = ("HF_ENDPOINT", "HF_HOME", "XDG_CACHE_HOME")
        environment = BARE | {name: os.environ[name] for name in kept}
        installed = {"program": Path(prefix, "bin/coverset").resolve(), "env": environment}
        job = "import coverset; coverset.ConformalClassifier().fit('images').save('images.cset')"
        run("-c", job, program=Path(prefix, "bin/python").absolute(), env=environment)
        assert len(run("predict", "images.cset", "new", **installed).stdout.splitlines()) == 10
        picture.save("rare.bmp")
        assert (
            "also read BMP"
            in run("predict", "images.cset", "rare.bmp", status=1, **installed).stderr
        )


def test_the_wheel(clone, monkeypatch):
    python = system_python()
    call("make", "-C", clone, "wheel")
    call(python, "-m", "venv", "plain")
    call("plain/bin/pip", "install", "--quiet", *clone.glob("dist/*.whl"))
    assert_main_job("plain", tables=True, images=False)
    assert_serves("plain")
    assert_reads_images_with_no_pytorch("plain", monkeypatch)
    assert list(Path("plain").glob("lib/*/site-packages/coverset/_native.pyi"))


def test_the_conda_package(clone):
    call("make", "-C", clone, "conda-package")
    prefix = Path("installed").resolve()
    channels = ("-c", (clone / "dist/channel").as_uri(), "-c", "conda-forge")
    call(
        INSTALLER,
        "create",
        "-yq",
        "-p",
        prefix,
        *channels,
        "coverset",
        "cxx-compiler",
        "cmake",
        "ninja",
    )
    assert_main_job(prefix, tables=True, images=True)
    assert_serves(prefix)
    assert_example_builds(prefix, prefix)


def test_pip_from_git_with_conda_forges_libraries(clone):
    prefix = Path("installed").resolve()
    call(INSTALLER, "env", "create", "-yq", "-p", prefix, "-f", clone / "environment.yml")
    call(
        INSTALLER,
        "run",
        "-p",
        prefix,
        "python",
        "-m",
        "pip",
        "install",
        "--quiet",
        f"git+{clone.as_uri()}",
    )
    assert_main_job(prefix, tables=True, images=True)
    assert_serves(prefix)


def test_pip_from_git_with_debians_libraries(clone):
    if not Path("/usr/include/hwy/highway.h").exists():
        pytest.skip("needs the Debian packages that docs/reference/install.md lists")
    call(system_python(), "-m", "venv", "plain")
    call("plain/bin/pip", "install", "--quiet", f"git+{clone.as_uri()}")
    assert_main_job("plain", tables=Path("/usr/include/parquet").exists(), images=False)


def test_cmake_install(clone):
    environment = BARE | {
        "PATH": f"{sys.prefix}/bin:/usr/bin:/bin",
        "CMAKE_PREFIX_PATH": sys.prefix,
    }
    configure = ["-S", clone, "-B", clone / "build", "-G", "Ninja", "-DCOVERSET_CORE_ONLY=ON"]
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("TBB", "hwy")]
    result = run(*configure, *hidden, program=f"{sys.prefix}/bin/cmake", env=environment, status=1)
    assert all(name in result.stderr for name in ("tbb-devel", "libtbb-dev", "libhwy-dev"))

    prefix = Path("installed").resolve()
    for step in (
        [*configure, "--fresh"],
        ["--build", clone / "build"],
        ["--install", clone / "build", "--prefix", prefix],
    ):
        call(f"{sys.prefix}/bin/cmake", *step, env=environment)
    clone.rename("moved")
    assert_example_builds(prefix, sys.prefix)
