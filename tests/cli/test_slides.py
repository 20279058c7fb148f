"""Whole slides, CLAM and TRIDENT files, and results that carry coordinates."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from command_line import refused, rows_of, run
from h5_files import write_h5
from PIL import Image
from samples import CLASSES, arrays, p_values, save, write_class_folders, write_encoder

ENCODER = ("--encoder", "encoder")
TILING = ("--tile", 128, "--mpp", 0.5)
# On a slide at 0.25 micrometres a pixel, those tiles are 256 pixels a side.
TISSUE = {(256, 0): "bcc", (512, 0): "mel", (512, 256): "nv", (1792, 1280): "mel"}


def picture(tissue=TISSUE):
    pixels = np.full((1600, 2100, 3), 240, np.uint8)
    pixels[1300:, :300] = 0
    for (x, y), name in tissue.items():
        cells = np.random.default_rng(x + y).integers(0, 200, (16, 16, 3), np.uint8)
        cells[..., CLASSES.index(name)] += 25
        pixels[y : y + 256, x : x + 256] = cells.repeat(16, 0).repeat(16, 1)
    return pixels


def write_slide(path, kind="pages", mpp=0.25, tissue=TISSUE):
    pixels = picture(tissue)
    options = {"tile": (256, 256), "photometric": "rgb", "compression": "zlib", "metadata": None}
    first = dict(options)
    if kind == "svs":
        first["description"] = f"Aperio Image Library\n2100x1600|AppMag = 40|MPP = {mpp}"
    elif kind == "ome":
        first |= {"subifds": 2, "metadata": {"PhysicalSizeX": mpp, "PhysicalSizeY": mpp}}
    elif mpp:
        first |= {"resolution": (1e4 / mpp, 1e4 / mpp), "resolutionunit": "CENTIMETER"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tifffile.TiffWriter(path, ome=kind == "ome") as file:
        file.write(pixels, **first)
        for step in () if kind == "flat" else (2, 4):
            file.write(pixels[::step, ::step], subfiletype=int(kind != "svs"), **options)
    return path


@pytest.fixture
def encoder():
    return write_encoder("encoder")


@pytest.fixture
def fitted(encoder):
    run("fit", write_class_folders("labelled"), *ENCODER, "-o", "model.cset")


@pytest.mark.parametrize(
    ("name", "kind"), [("a.tif", "pages"), ("a.tif", "flat"), ("a.tiff", "ome"), ("a.svs", "svs")]
)
def test_a_slides_tiles_are_its_tissue_at_the_stated_resolution(encoder, name, kind):
    run("embed", write_slide(name, kind), *ENCODER, *TILING, "-o", "slide.npz")
    out = np.load("slide.npz")
    assert [tuple(corner) for corner in out["coords"]] == list(TISSUE)
    assert (set(out["tile_side"]), set(out["group"]), out["ids"][2]) == ({256}, {"a"}, "a:512:256")

    Path("tiles").mkdir()
    for i, (x, y) in enumerate(TISSUE):
        tile = Image.fromarray(picture()[y : y + 256, x : x + 256])
        how = Image.BICUBIC if kind == "flat" else Image.NEAREST
        tile.resize((128, 128), how).save(f"tiles/{i}.png")
    run("embed", "tiles", *ENCODER, "-o", "tiles.npz")
    np.testing.assert_array_equal(out["features"], np.load("tiles.npz")["features"])


def test_results_carry_coordinates_in_every_format(fitted):
    predict = ("predict", "model.cset", write_slide("a.tif"), *TILING)
    rows = rows_of(run(*predict).stdout)
    assert [(int(row["x"]), int(row["y"])) for row in rows] == list(TISSUE)
    assert {(row["slide"], row["side"]) for row in rows} == {("a", "256")}
    for name in ("out.json", "out.npz", "out.geojson"):
        run(*predict, "-o", name)
    assert json.loads(Path("out.json").read_text())["rows"][3]["y"] == 1280
    assert np.load("out.npz")["coords"].tolist() == [list(corner) for corner in TISSUE]

    collection = json.loads(Path("out.geojson").read_text())
    assert collection["type"] == "FeatureCollection"
    assert collection["features"][2]["geometry"] == {
        "type": "Polygon",
        "coordinates": [[[512, 256], [768, 256], [768, 512], [512, 512], [512, 256]]],
    }
    for row, feature in zip(rows, collection["features"], strict=True):
        properties = feature["properties"]
        assert properties["objectType"] == "detection"
        assert properties["classification"]["name"] == (row["set"] or "(empty set)")
        p_value = properties["measurements"]["pvalue_mel"]
        assert p_value == pytest.approx(float(row["pvalue_mel"]), abs=1e-6)

    run("embed", "a.tif", *ENCODER, *TILING, "-o", "a.npz")
    assert rows_of(run("predict", "model.cset", "a.npz").stdout) == rows


def test_a_slide_is_a_group_and_the_predictor_repeats_its_tiling(encoder):
    for i, name in enumerate(CLASSES * 2):
        tissue = {(256 * i, 0): name, (256 * i, 512): name}
        write_slide(f"slides/{name}/{i}.tif", tissue=tissue)
    result = run("fit", "slides", *ENCODER, "--tile", 64, "--mpp", 1, "-o", "model.cset")
    assert "12 labelled rows in 6 groups" in result.stdout
    assert "Tiles: 64 pixels a side, at 1 micrometres" in result.stdout
    predict = ("predict", "model.cset", write_slide("new.tif"))
    assert [row["side"] for row in rows_of(run(*predict).stdout)] == ["256"] * 4
    refused(*predict, "--mpp", 0.5, saying=["new.tif", "--mpp 0.5", "--mpp 1"])
    refused("predict", "model.cset", "slides", "-o", "x.geojson", saying=["one slide"])


def test_what_a_slide_leaves_open(fitted):
    predict = ("predict", "model.cset", write_slide("in/a.tif", mpp=None))
    refused(*predict, saying=["a.tif", "resolution", "--slide-mpp"])
    assert "at what scale" in run(*predict, "--slide-mpp", 0.25).stderr
    assert len(rows_of(run(*predict, "--slides", "never").stdout)) == 1
    every = run(*predict, *TILING, "--slide-mpp", 0.25, "--tissue", 0)
    assert len(rows_of(every.stdout)) == 8 * 6

    Image.fromarray(picture()).save("in/b.png")
    refused("predict", "model.cset", "in", saying=["a.tif is a slide", "b.png", "--slides"])
    plain = ("predict", "model.cset", "in/b.png")
    refused(*plain, "-o", "x.geojson", saying=["--slides always"])
    refused(*plain, *TILING, saying=["--slides always"])
    tiled = run(*plain, *TILING, "--slides", "always", "--slide-mpp", 0.25)
    assert len(rows_of(tiled.stdout)) == 4

    bare = run("predict", "model.cset", write_slide("bare.tif", tissue={}))
    assert (rows_of(bare.stdout), "no tissue" in bare.stderr) == ([], True)
    Path("cut.svs").write_bytes(Path(write_slide("cut.svs", "svs")).read_bytes()[:3000])
    refused("predict", "model.cset", "cut.svs", saying=["cut.svs", "cannot be"])


@pytest.mark.parametrize(("trident", "side"), [(None, "512"), ("conch_v1", "448")])
@pytest.mark.parametrize("kind", [np.float32, np.float16])
def test_clam_and_trident_files(trident, side, kind):
    run("fit", save("support.npz"), "-o", "model.cset")
    features = arrays(500, 1)["features"].astype(kind)
    slide = write_h5("slide-1.h5", features, trident)
    expected = p_values("model.cset", save("new.npz", 500, features=features))
    np.testing.assert_array_equal(p_values("model.cset", slide), expected)
    result = run("predict", "model.cset", slide)
    row = rows_of(result.stdout)[9]
    assert [row[key] for key in ("slide", "x", "y", "side")] == ["slide-1", "512", "1024", side]
    assert ("--tile" in result.stderr) == (trident is None)


def test_a_folder_of_h5_with_an_empty_slide_and_another_encoder():
    features = arrays(240)["features"]
    for i in range(30):
        write_h5(f"h5/{CLASSES[i % 3]}/{i}.h5", features[i::30], "uni_v1")
    with h5py.File("h5/mel/empty.h5", "w") as file:
        file["features"] = file["coords"] = np.empty((0,))
    result = run("fit", "h5", "-o", "model.cset")
    assert "240 labelled rows in 30 groups" in result.stdout
    assert "no tiles: h5/mel/empty.h5" in result.stderr
    run("predict", "model.cset", "h5/mel/empty.h5", "-o", "out.geojson")
    assert json.loads(Path("out.geojson").read_text())["features"] == []

    other = write_h5("h5/nv/other.h5", features, "conch_v1")
    refused("predict", "model.cset", other, saying=["other.h5", "conch_v1", "uni_v1"])
    refused("fit", "h5", "-o", "model.cset", saying=["other.h5", "conch_v1", "uni_v1"])
    write_h5(other, features[:, :5], "uni_v1")
    refused("fit", "h5", "-o", "model.cset", saying=["other.h5", "width 5"])


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"coords": {"data": np.ones((3, 2))}}, "no `features`; it has: coords"),
        ({"features": {"shape": (10**12, 20), "chunks": (1, 20)}}, "hold none"),
        ({"features": {"shape": (10**8, 20), "chunks": (4 * 10**7, 20)}}, "limit"),
        ({"features": {"shape": (2, 70_000)}}, "65536"),
        ({"features": {"data": np.ones((3, 20))}, "coords": {"shape": (2, 2)}}, "3 rows"),
        ({}, "not HDF5"),
    ],
)
def test_an_h5_that_cannot_be_read(members, cause):
    run("fit", save("support.npz"), "-o", "model.cset")
    with h5py.File("bad.h5", "w") as file:
        for name, options in members.items():
            file.create_dataset(name, dtype="f4", **options)
    if not members:
        Path("bad.h5").write_text("text")
    result = refused("predict", "model.cset", "bad.h5", saying=["bad.h5", cause])
    assert len(result.stderr.splitlines()) == 1


def write_trident(path, features, magnification=20, pixels=256):
    with h5py.File(write_h5(path, features, "uni_v1"), "r+") as file:
        file["coords"].attrs.update(target_magnification=magnification, patch_size=pixels)
    return path


def write_stamp(path, features, step=256.0, **attributes):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file["feats"] = features.astype(np.float16)
        file["coords"] = np.array([(step * i, step) for i in range(len(features))], np.float32)
        file.attrs.update(attributes)
    return path


def test_features_cut_at_another_magnification_or_size_are_refused():
    features = arrays(240)["features"]
    for i in range(30):
        write_trident(f"h5/{CLASSES[i % 3]}/{i}.h5", features[i::30])
    assert "256 pixels a side, at 0.5 micrometres" in run("fit", "h5", "-o", "model.cset").stdout
    run("predict", "model.cset", write_trident("same.h5", features, 20.0))
    for other, cause in [({"magnification": 5}, "(about 5x)"), ({"pixels": 512}, "--tile 512")]:
        new = write_trident("h5/nv/new.h5", features, **other)
        saying = ["new.h5", "magnification", cause, "--tile 256 (about 20x)"]
        refused("predict", "model.cset", new, saying=saying)
        refused("fit", "h5", "-o", "model.cset", saying=saying)
    write_trident(new, features, 0)
    refused("predict", "model.cset", new, saying=["new.h5", "`target_magnification` is 0"])


def test_stamp_files_state_their_making_and_count_in_micrometres():
    stated = {"extractor": "uni2", "unit": "um", "tile_size_um": 256.0, "tile_size_px": 224}
    features = arrays(240)["features"].astype(np.float16)
    for i in range(30):
        write_stamp(f"h5/{CLASSES[i % 3]}/{i}.h5", features[i::30], **stated)
    run("fit", "h5", "-o", "model.cset")
    new = write_stamp("new.h5", features[:3], **stated | {"extractor": "uni2-0a1b2c3d"})
    expected = p_values("model.cset", save("new.npz", 3, features=features[:3]))
    np.testing.assert_array_equal(p_values("model.cset", new), expected)

    for slide in (new, write_stamp("early.h5", features[:3], step=224)):
        refused("predict", "model.cset", slide, "-o", "x.geojson", saying=["STAMP", "--tile"])
        row = rows_of(run("predict", "model.cset", slide, "--tile", 1024).stdout)[2]
        assert (row["x"], row["y"], row["side"]) == ("2048", "1024", "1024")
    for change, cause in [({"tile_size_um": 128.0}, "magnif"), ({"extractor": "conch"}, "conch")]:
        write_stamp(new, features, **stated | change)
        refused("predict", "model.cset", new, saying=["new.h5", cause])


def test_a_leading_axis_of_one_is_dropped():
    run("fit", save("support.npz"), "-o", "model.cset")
    features = arrays(500, 1)["features"]
    with h5py.File(write_h5("a.h5", features)) as plain, h5py.File("b.h5", "w") as batch:
        for name, array in plain.items():
            batch.create_dataset(name, data=array[()][None], chunks=(1, 7, 2))
    rows = [run("predict", "model.cset", name).stdout for name in ("a.h5", "b.h5")]
    assert [row | {"id": "", "slide": "", "group": ""} for row in rows_of(rows[0])] == [
        row | {"id": "", "slide": "", "group": ""} for row in rows_of(rows[1])
    ]
    with h5py.File("c.h5", "w") as file:
        file["features"] = features.reshape(2, 250, -1)
    refused("predict", "model.cset", "c.h5", saying=["c.h5", "rows x width"])
