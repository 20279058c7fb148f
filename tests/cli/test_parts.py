"""The large libraries are loaded only when they are needed, and are named if they cannot be."""

import os
import re
import shutil
import sys
from pathlib import Path

import dicom_files
import numpy as np
import pytest
from command_line import BIN, refused, run
from h5_files import write_h5
from PIL import Image
from samples import arrays, save, table, write_class_folders, write_encoder, write_model
from serving import Server
from slide_files import APERIO, tissue, write_tiff

LARGE = {"arrow", "hdf5", "dcmdata", "vips", "openslide", "dnnl", "onnxruntime"}
EMBED = ("embed", "-o", "out.npz", "--encoder")
PREDICT = ("predict", "m.cset")
# For each part: a job that needs it, one of its libraries, and that library's name and package.
JOBS = {
    "tables": ((*PREDICT, "t.csv"), "arrow", "Arrow", "libarrow"),
    "h5": ((*PREDICT, "slide.h5"), "hdf5", "HDF5", "hdf5"),
    "dicom": ((*EMBED, "model", "scan.dcm"), "dcmdata", "DCMTK", "dcmtk"),
    "vips": ((*EMBED, "model", "rare.bmp"), "vips", "libvips", "libvips"),
    "onednn": ((*EMBED, "model", "images"), "dnnl", "oneDNN", "onednn"),
    "onnx": ((*EMBED, "export", "images"), "onnxruntime", "ONNX Runtime", "onnxruntime-cpp"),
}


@pytest.fixture(autouse=True)
def _inputs():
    run("fit", save("rows.npz"), "-o", "m.cset")
    table(6, 1).to_csv("t.csv", index=False)
    write_h5("slide.h5", arrays(6, 1)["features"])
    dicom_files.write("scan.dcm", np.arange(256, dtype=np.uint16).reshape(16, 16))
    picture = Image.open(write_class_folders("images", 2) / "mel/0.png")
    picture.save("rare.bmp")
    picture.rotate(180).save("images/mel/other.jpg")
    write_model("model")
    write_encoder("export")


@pytest.fixture
def installed(tmp_path):
    """A copy to damage, which has been moved since it was installed."""
    for component in ("runtime", "command"):
        words = ("--install", BIN.parent, "--component", component, "--prefix", tmp_path / "first")
        run(*words, program=Path(sys.prefix, "bin/cmake"))
    return Path(shutil.move(tmp_path / "first", tmp_path / "moved"))


def file_of(installed, part):
    (path,) = installed.glob(f"lib*/libcoverset_{part}.so.*")
    return path


def lose_library(installed, part, library):
    """Has the part ask for a name that no library has."""
    path = file_of(installed, part)
    name = f"lib{library}.so".encode()
    assert name in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(name, name.upper()))


def loaded_by(*words, **options):
    trace = run(*words, env=os.environ | {"LD_DEBUG": "files"}, **options).stderr
    return LARGE & set(re.findall(r"calling init: \S*/lib(\w+)\.so", trace))


def test_arrays_need_no_large_library():
    assert loaded_by("fit", "rows.npz", "-o", "other.cset") == set()
    assert loaded_by(*PREDICT, save("new.npz", 9, 1), "-o", "sets.csv") == set()


def test_the_command_starts_no_threads_for_the_blas():
    with Server("m.cset", "--threads", 1, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) as server:
        fewest = len(os.listdir(f"/proc/{server.process.pid}/task"))
    with Server("m.cset", "--threads", 1, env=os.environ | {"OPENBLAS_NUM_THREADS": "8"}) as server:
        assert len(os.listdir(f"/proc/{server.process.pid}/task")) == fewest


def test_no_library_is_sought_in_the_current_folder():
    trace = run(*PREDICT, "t.csv", env=os.environ | {"LD_DEBUG": "libs"}).stderr
    tried = re.findall(r"trying file=(.*)", trace)
    assert tried
    assert [path for path in tried if not path.startswith("/")] == []


def test_jpeg_and_png_need_only_the_encoders_products():
    assert loaded_by(*EMBED, "model", "images") == {"dnnl"}


@pytest.mark.parametrize("part", JOBS)
def test_a_job_loads_its_own_library_alone(part):
    words, library, _, _ = JOBS[part]
    # libvips loads its modules, and one of those loads HDF5.
    beside = {"dnnl", "openslide", "hdf5"} if part == "vips" else {"dnnl"}
    assert {library} <= loaded_by(*words) <= {library} | beside


@pytest.mark.parametrize("part", JOBS)
def test_a_library_that_cannot_be_loaded_is_named_with_its_package(part, installed):
    words, library, name, package = JOBS[part]
    program = installed / "bin/coverset"
    lose_library(installed, part, library)
    saying = [name, "cannot be loaded", f"LIB{library.upper()}.SO"]
    message = refused(*words, saying=saying, program=program).stderr
    assert re.search(f"conda install -c conda-forge '?{package}", message)
    assert "images cannot be read" not in message
    run(*PREDICT, save("new.npz", 9, 1), program=program)


def test_a_missing_openslide_is_named(tmp_path):
    write_tiff("slide.svs", tissue(), description=APERIO)
    no_modules = os.environ | {"VIPSHOME": str(tmp_path)}
    saying = ["OpenSlide cannot be loaded", "conda-forge openslide"]
    refused(*EMBED, "model", "slide.svs", saying=saying, env=no_modules)


def test_a_build_without_the_parts_says_so_and_encodes_plain_images(installed):
    program = installed / "bin/coverset"
    for part in JOBS:
        file_of(installed, part).unlink()
    for part in ("tables", "h5", "dicom", "onnx"):
        words, _, name, _ = JOBS[part]
        refused(*words, saying=[f"made without {name}", "make build"], program=program)
    refused(*JOBS["vips"][0], saying=["also read BMP"], program=program)

    features = []
    for one in (program, BIN / "coverset"):
        run(*EMBED, "model", "images", program=one)
        features.append(np.load("out.npz")["features"])
        Path("out.npz").unlink()
    np.testing.assert_allclose(*features, atol=0.02)
