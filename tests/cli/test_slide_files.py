"""Slides as scanners and converters write them: layouts, units, glass and damage."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from command_line import BIN, refused, rows_of, run
from PIL import Image
from samples import arrays, flat_features, save, write_class_folders, write_encoder
from slide_files import (
    APERIO,
    HALF_A_MICROMETRE,
    TILE,
    clear_tile,
    overwrite,
    tile_spans,
    tissue,
    write_dicom_slide,
    write_scn,
    write_tiff,
)

EMBED = ("--encoder", "encoder", "--slides", "always", "--tile", TILE, "-o", "out.npz")
OME = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
GREY_PLANES = {"photometric": "minisblack", "metadata": OME | {"axes": "CYX"}}


@pytest.fixture(autouse=True)
def encoder():
    return write_encoder("encoder", side=TILE)


def embedded(slide, *words):
    Path("out.npz").unlink(missing_ok=True)
    run("embed", slide, *EMBED, *words)
    with np.load("out.npz") as file:
        return dict(file)


def assert_tiles_of(pixels, out, count=16, atol=1e-6):
    assert len(out["coords"]) == count
    tiles = [Image.fromarray(pixels[y : y + TILE, x : x + TILE]) for x, y in out["coords"]]
    np.testing.assert_allclose(out["features"], [flat_features(t) for t in tiles], atol=atol)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.btf", HALF_A_MICROMETRE),
        ("a[1].tif", HALF_A_MICROMETRE | {"compression": "lzw", "predictor": True}),
        ("a.tif", HALF_A_MICROMETRE | {"compression": "jpeg"}),
        ("a.tif", HALF_A_MICROMETRE | {"compression": 33005}),
        ("a.ome.tif", {"metadata": OME, "compression": 33003}),
        ("a.tif", HALF_A_MICROMETRE | {"tile": (48, 80), "planarconfig": "separate"}),
        ("a.ome.tif", {"metadata": OME, "planarconfig": "separate"}),
        ("a.ome.tif", {"metadata": OME, "planarconfig": "separate", "compression": 33005}),
        ("a.ome.btf", GREY_PLANES),
        ("a.ome.tif", GREY_PLANES | {"compression": "jpeg"}),
    ],
)
def test_each_layout_gives_the_pixels_that_tifffile_reads_at_each_level(name, options):
    write_tiff(name, tissue(), levels=2, **options)
    with tifffile.TiffFile(name) as file:
        levels = [level.asarray() for series in file.series for level in series.levels]
    full, half = (np.moveaxis(level, 0, -1) if len(level) == 3 else level for level in levels)
    assert_tiles_of(full, embedded(name))
    out = embedded(name, "--mpp", 1)
    assert_tiles_of(half, out | {"coords": out["coords"] // 2}, count=4)


def test_libvips_own_jpeg_2000_keeps_its_colours():
    if not shutil.which("vips"):
        pytest.skip("needs the vips command")
    Image.fromarray(tissue()).save("a.png")
    options = "tile,tile-width=64,tile-height=64,compression=jp2k,lossless,xres=2000,yres=2000"
    subprocess.run(["vips", "copy", "a.png", f"a.tif[{options}]"], check=True)
    assert_tiles_of(tissue(), embedded("a.tif"), atol=1e-3)


def test_ome_channels_are_joined_only_if_they_are_colours():
    def write(pixels, **channel):
        metadata = GREY_PLANES["metadata"] | ({"Channel": channel} if channel else {})
        return write_tiff("a.ome.tif", pixels, photometric="minisblack", metadata=metadata)

    assert_tiles_of(tissue(), embedded(write(tissue()[..., ::-1], Name=["Blue", "Green", "Red"])))
    cause = ["a.ome.tif", "not red, green and blue"]
    refused("embed", write(tissue(), Name=["DAPI", "CD3", "CD8"]), *EMBED, saying=cause)
    refused("embed", write(tissue(), EmissionWavelength=[460, 520, 600]), *EMBED, saying=cause)
    refused("embed", write(tissue()[..., :2]), *EMBED, saying=cause)
    write_tiff("z.ome.tif", tissue(), photometric="minisblack", metadata=OME | {"axes": "ZYX"})
    refused("embed", "z.ome.tif", *EMBED, saying=["stack of 3 pages"])


def in_unit(size, unit):
    sizes = {f"PhysicalSize{axis}": size for axis in "XY"}
    return {"metadata": sizes | {f"PhysicalSize{axis}Unit": unit for axis in "XY"}}


@pytest.mark.parametrize(
    "options",
    [
        in_unit(250, "nm"),
        in_unit(0.25, "µm"),
        in_unit(2.5e-4, "mm"),
        in_unit(2.5e-7, "m"),
        in_unit(2500, "Å"),
        in_unit(0.25 / 25400, "in"),
        {"resolution": (101600, 101600), "resolutionunit": "INCH"},
        {"resolution": (4, 4), "resolutionunit": "NONE", "description": "ImageJ=1\nunit=micron\n"},
    ],
)
def test_a_resolution_in_any_unit(options):
    assert list(embedded(write_tiff("a.tif", tissue(), **options))["tile_side"]) == [128] * 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (in_unit(1, "pixel"), "does not state its resolution"),
        ({"resolution": (2000, 2000), "resolutionunit": "NONE"}, "does not state its resolution"),
        ({"resolution": (3960, 3960), "resolutionunit": "CENTIMETER"}, "enlarged 5.1 times"),
        (in_unit(1, "µm"), "too coarse for --mpp 0.5"),
        ({"resolution": (2e4, 4e4), "resolutionunit": "CENTIMETER"}, "0.5 by 0.25"),
    ],
)
def test_a_resolution_that_cannot_be_used(options, cause):
    write_tiff("a.tif", tissue(), **options)
    refused("embed", "a.tif", *EMBED, saying=["a.tif", cause, "--slide-mpp"])
    assert set(embedded("a.tif", "--slide-mpp", 0.64)["tile_side"]) == {50}


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha", "png"])
def test_what_is_transparent_is_glass(kind):
    pixels = np.dstack([tissue(), np.full((256, 256), 255, np.uint8)])
    pixels[:, 160:] = 0
    if kind == "png":
        Image.fromarray(pixels).save(slide := "a.png")
    else:
        slide = write_tiff("a.tif", pixels, extrasamples=[kind])
    seen = tissue()
    seen[:, 160:] = 255
    assert_tiles_of(seen, embedded(slide, "--slide-mpp", 0.5), count=12)


@pytest.mark.parametrize(
    ("name", "options"), [("a.tif", HALF_A_MICROMETRE), ("a.svs", {"description": APERIO})]
)
def test_a_tile_that_was_never_written_is_glass(name, options):
    clear_tile(write_tiff(name, tissue(), **options), 6)
    seen = tissue()
    seen[64:128, 128:192] = 255
    assert_tiles_of(seen, embedded(name, "--tissue", 0))


def test_a_slide_starts_at_its_bounds_and_so_do_its_h5_coordinates():
    write_scn("a.scn", {(640, 320): tissue(1, 128), (832, 320): tissue(2, 128)})
    seen = np.hstack([tissue(1, 128), np.full((128, 64, 3), 255, np.uint8), tissue(2, 128)])
    out = embedded("a.scn", "--tissue", 0)
    assert_tiles_of(seen, out, count=10)

    run("fit", save("support.npz"), "-o", "model.cset")
    with h5py.File("a.h5", "w") as file:
        file["features"], file["coords"] = arrays(10)["features"], out["coords"] + (640, 320)

    def overlay():
        result = run("predict", "model.cset", "a.h5", "--tile", TILE, "-o", "a.geojson")
        tiles = json.loads(Path("a.geojson").read_text())["features"]
        return [tile["geometry"]["coordinates"][0][0] for tile in tiles], "QuPath" in result.stderr

    assert overlay() == (out["coords"].tolist(), False)
    Path("a.scn").unlink()
    assert overlay() == ((out["coords"] + (640, 320)).tolist(), True)


def test_a_dicom_slide():
    slide = write_dicom_slide("series", tissue())
    run("embed", slide, "--encoder", "encoder", "--tile", TILE, "-o", "auto.npz")
    assert_tiles_of(tissue(), np.load("auto.npz"))
    out = embedded(slide, "--mpp", 1)
    assert_tiles_of(tissue()[::2, ::2], out | {"coords": out["coords"] // 2}, count=4)
    refused("embed", "series/half.dcm", *EMBED, saying=["half.dcm", "the full resolution"])


def test_in_a_folder_each_dicom_slide_counts_once_under_its_patient():
    for i, patient in enumerate(["p1", "p1", "p2"]):
        write_dicom_slide(f"slides/mel/{i}", tissue(i), patient)
    assert "6 DICOM files are skipped" in run("embed", "slides", *EMBED).stderr
    assert list(np.load("out.npz")["group"]) == ["p1"] * 32 + ["p2"] * 16


TRIALS = 9
DAMAGEABLE = {
    "deflate.tif": HALF_A_MICROMETRE,
    "jpeg.tif": HALF_A_MICROMETRE | {"compression": "jpeg"},
    "planes.ome.tif": {"metadata": OME, "planarconfig": "separate"},
    "pages.ome.tif": GREY_PLANES,
    "deflate.svs": {"description": APERIO},
    "jpeg.svs": {"description": APERIO, "compression": "jpeg"},
}


def damage(path, random):
    spans = tile_spans(path)
    offset, length = spans[random.integers(len(spans))]
    start = random.integers(length * 3 // 4)
    harms = [(0, bytes(length)), (0, random.bytes(length)), (start, bytes(length - start))]
    if "jpeg" not in path:  # JPEG has no checksum, so a few changed bytes can be another picture.
        harms += [(start, random.bytes(size)) for size in (1, 1, 4, min(length - start, 30))]
    start, data = harms[random.integers(len(harms))]
    overwrite(path, offset + start, data)


@pytest.mark.parametrize("name", DAMAGEABLE)
def test_with_any_one_tile_damaged_a_run_fails_or_is_unchanged(name):
    random = np.random.default_rng(list(DAMAGEABLE).index(name))
    write_tiff("sound", tissue(), levels=2, **DAMAGEABLE[name])
    shutil.copy("sound", name)
    ways = [("--tissue", "0"), ("--tissue", "0.1"), ("--tissue", "0", "--mpp", "0.75")]
    sound = [embedded(name, *way) for way in ways]
    failures = 0
    for trial in range(TRIALS):
        shutil.copy("sound", name)
        damage(name, random)
        Path("out.npz").unlink(missing_ok=True)
        words = [BIN / "coverset", "embed", name, *map(str, EMBED), *ways[trial % 3]]
        result = subprocess.run(words, capture_output=True, text=True)
        if result.returncode == 0:
            for array in ("coords", "features"):
                np.testing.assert_array_equal(np.load("out.npz")[array], sound[trial % 3][array])
        else:
            failures += 1
            assert (result.returncode, Path("out.npz").exists()) == (1, False)
            assert re.search(rf"{name}.*cannot be", result.stderr), result.stderr
        Path("out.npz.partial").unlink(missing_ok=True)
    assert failures >= TRIALS // 2


@pytest.mark.parametrize("name", ["jpeg.tif", "jpeg.svs"])
def test_a_damaged_tile_is_named_and_spoils_no_other(name):
    run("fit", write_class_folders("labelled"), "--encoder", "encoder", "-o", "model.cset")
    write_tiff(name, tissue(), **DAMAGEABLE[name])
    predict = ("predict", "model.cset", name, "--slides", "always", "--mpp", 0.5, "--tile", 32)
    sound = rows_of(run(*predict, "--tissue", 0).stdout)
    offset, length = tile_spans(name)[6]
    overwrite(name, offset + length // 2, bytes(length - length // 2))
    refused(*predict, saying=[name, "the tile at x 128, y 64"])
    result = run(*predict, "--tissue", 0, status=1)
    changed = [row for row, was in zip(rows_of(result.stdout), sound, strict=True) if row != was]
    places = [(x, y) for y in ("64", "96") for x in ("128", "160")]
    assert [(row["x"], row["y"]) for row in changed] == places
    assert all("unreadable" in row.values() for row in changed)
    assert all(f"the tile at x {x}, y {y}" in result.stderr for x, y in places)


@pytest.mark.parametrize("side", ["TileWidth", "TileLength"])
def test_a_tile_of_an_impossible_size_is_refused(side):
    write_tiff("a.svs", tissue(), compression="zlib", description=APERIO)
    with tifffile.TiffFile("a.svs", mode="r+") as file:
        file.pages[0].tags[side].overwrite(2**32 - 1, dtype="I")
    refused("embed", "a.svs", *EMBED, saying=["a.svs", "exceed the limit"])


def test_damage_in_a_tiled_image_that_is_not_a_slide():
    def write_palette(path):
        colours = np.random.default_rng(0).integers(0, 256, (3, 256), np.uint16) * 257
        write_tiff(path, tissue()[..., 0], photometric="palette", colormap=colours)
        return (colours.T[tissue()[..., 0]] // 257).astype(np.uint8)

    embed = ("embed", "a.tif", "--encoder", "encoder", "-o", "a.npz")
    expected = flat_features(Image.fromarray(write_palette("a.tif")).resize((TILE, TILE)))
    run(*embed)
    np.testing.assert_allclose(np.load("a.npz")["features"][0], expected, atol=1e-6)
    overwrite("a.tif", tile_spans("a.tif")[5][0] + 20, b"damage")
    refused(*embed, saying=["a.tif", "deflated data is damaged"])
    clear_tile(write_tiff("a.tif", tissue()), 5, tags=["TileByteCounts"])
    refused(*embed, saying=["a.tif", "cannot be decoded"])
