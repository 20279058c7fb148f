"""Masks and scouts are not fitted, and what only resembles them is."""

from pathlib import Path

import numpy as np
import pytest
from command_line import refused, rows_of, run
from dicom_files import write
from PIL import Image, ImageDraw, ImageFilter
from pydicom import uid
from samples import write_encoder
from serving import Server

import coverset

SIDE = 64
NUMBERS = range(1, 7)


def scan(seed):
    """Shaded tissue in a black surround."""
    noise = np.random.default_rng(seed).integers(0, 256, (SIDE // 4, SIDE // 4), np.uint8)
    tissue = Image.fromarray(noise).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    return Image.composite(tissue, Image.new("L", tissue.size), blob(seed))


def blob(seed, level=255, scale=1, **how):
    left, top = np.random.default_rng(seed).integers(2, 24, 2)
    image = Image.new("L", (SIDE * scale,) * 2)
    box = [scale * x for x in (left, top, left + 24 + seed % 13, top + 30)]
    ImageDraw.Draw(image).ellipse(box, **(how or {"fill": level}))
    return image


def in_palette(seed):
    image = Image.fromarray(np.array(blob(seed, 1)) + np.array(blob(seed + 1, 2)))
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 224, 224, 192])
    return image


def save(pattern, draw, classes=("cyst", "solid")):
    """Gives the names, below data/."""
    names = []
    for c, name in enumerate(classes):
        for n in NUMBERS:
            names.append(pattern.format(c=name, n=n))
            Path("data", names[-1]).parent.mkdir(parents=True, exist_ok=True)
            draw(10 * c + n).save(Path("data", names[-1]))
    return names


def embed(data, *options):
    if not Path("encoder").exists():
        write_encoder("encoder")
    words = ("embed", data, "--encoder", "encoder", "-o", "out.npz", *options)
    said = run(*words).stderr
    return dict(np.load("out.npz")), said


def read(data="data", *options):
    made, said = embed(data, "--group-by", "none", *options)
    return sorted(made["ids"]), said


@pytest.mark.parametrize(
    ("images", "masks"),
    [
        ("{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png"),
        ("{c}/{n}.png", "{c}/{n}_mask_1.png"),
        ("{c}/{n}.jpg", "{c}/{n}-seg.png"),
        ("{c}/ISIC_{n}.jpg", "{c}/ISIC_{n}_Segmentation.png"),
        ("{c}/{n}.bmp", "{c}/{n}_anno.bmp"),
        ("{c}/{n}.tif", "{c}/{n}GT.tif"),
        ("{c}/image_{n}.png", "{c}/mask_{n}.png"),
        ("{c}/images/{n}.png", "{c}/masks/{n}.png"),
        ("{c}/imagesTr/{n}_0000.png", "{c}/labelsTr/{n}.png"),
        ("{c}/{n}/image.png", "{c}/{n}/label.png"),
        ("{c}/{c}{n}.png", "Ground Truth/{c}{n}.png"),
        ("{c}/{c}{n}.png", "mask/{c}{n}.png"),
        ("{c}/{n}.png", "annotations/{c}/{n}.png"),
        ("{c}/segmentation/images/{n}.png", "{c}/segmentation/GT/{n}.png"),
        # These names say nothing.
        ("{c}/raw/{n}.png", "{c}/drawn/{n}.png"),
        ("{c}/{n}.jpg", "{c}/{n}.png"),
        ("{c}/{n}.png", "{c}/{n}_lesion.png"),
    ],
)
def test_masks_are_skipped_wherever_they_lie(images, masks):
    expected = sorted(save(images, scan))
    save(masks, blob)
    ids, said = read()
    assert ids == expected
    assert "12 files are skipped, since they look like segmentation masks" in said
    assert "--keep-masks" in said
    assert [*np.load("out.npz")["classes"]] == ["cyst", "solid"]


DRAWINGS = {
    "jpeg.jpg": blob,
    "ones.png": lambda seed: blob(seed, 1),
    "bilevel.png": lambda seed: blob(seed).convert("1"),
    "deep.png": lambda seed: Image.fromarray(np.array(blob(seed, 3), np.uint16)),
    "palette.png": in_palette,
    "palette.jpg": lambda seed: in_palette(seed).resize((512, 512)).convert("RGB"),
    "smooth.png": lambda seed: blob(seed, scale=4).resize((SIDE, SIDE), Image.Resampling.LANCZOS),
    "blurred.png": lambda seed: blob(seed).filter(ImageFilter.GaussianBlur(1)),
    "outline.png": lambda seed: blob(seed, outline=255),
    "black.png": lambda seed: blob(seed, 0),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_masks_are_known_however_they_were_saved(name):
    expected = sorted(save("{c}/{n}.png", scan))
    save("{c}/masks/{n}" + Path(name).suffix, DRAWINGS[name])
    assert read()[0] == expected


@pytest.mark.parametrize(
    ("classes", "draw"),
    [(("mask", "no_mask"), scan), (("label", "tissue"), scan), (("label", "other"), blob)],
)
def test_classes_may_be_named_like_masks(classes, draw):
    expected = sorted(save("{c}/{n}.png", draw, classes))
    ids, said = read()
    assert ids == expected
    assert "segmentation" not in said


def test_a_black_frame_among_photographs_stays():
    expected = sorted(save("{c}/{n}.png", scan, ("mask", "no_mask")))
    blob(0, 0).save("data/mask/3.png")
    assert read()[0] == expected


def test_a_name_alone_does_not_make_a_mask():
    expected = sorted(save("{c}/{n}.png", scan) + save("{c}/{n}_seg.png", lambda x: scan(x + 50)))
    assert read()[0] == expected


@pytest.mark.parametrize("pattern", ["{c}/{n}.png", "{c}/{n}_mask.png"])
def test_two_level_images_alone_are_the_data(pattern):
    expected = sorted(save(pattern, blob))
    ids, said = read()
    assert ids == expected
    assert ("look like segmentation masks, and are read" in said) == ("mask" in pattern)


def test_a_class_of_two_level_twins_is_read_with_a_warning():
    expected = sorted(save("{c}/{n}.png", scan) + save("{c}/{n}.png", blob, ["drawn"]))
    ids, said = read()
    assert ids == expected
    assert "6 files look like segmentation masks, and are read as images: drawn/1.png" in said


def test_a_damaged_mask_is_reported():
    save("{c}/{n}.png", scan)
    save("{c}/{n}_mask.png", blob)
    Path("data/cyst/2_mask.png").write_bytes(b"\x89PNG")
    words = ("--group-by", "none", "--encoder", write_encoder("encoder"), "-o", "out.npz")
    said = run("embed", "data", *words, status=1).stderr
    assert "1 of 13 images cannot be read" in said


def write_ct(name, seed, kind="AXIAL", **tags):
    tags = {"SOPClassUID": uid.CTImageStorage, "Modality": "CT", "PatientID": "p", **tags}
    write(f"data/{name}", np.array(scan(seed)), ImageType=["ORIGINAL", "PRIMARY", kind], **tags)
    return name


def test_scouts_are_skipped():
    expected = [write_ct("a/1.dcm", 1), write_ct("a/2.dcm", 2, "LOCALIZER", Modality="OP")]
    write_ct("a/3.dcm", 3, "LOCALIZER")
    write_ct("a/4", 4, "LOCALIZER", SOPClassUID=uid.MRImageStorage, Modality="MR")
    ids, said = read()
    assert ids == expected
    assert "2 files are skipped, since they are CT or MR scouts" in said
    assert "--keep-scouts" in said


def test_a_folder_of_scouts_alone_is_read():
    expected = [write_ct(f"a/{n}.dcm", n, "LOCALIZER") for n in NUMBERS]
    ids, said = read()
    assert ids == expected
    assert "6 files are CT or MR scouts (ImageType LOCALIZER), and are read" in said


def write_everything():
    names = save("{c}/{n}.png", scan) + save("{c}/{n}_mask.png", blob)
    return sorted([*names, write_ct("cyst/scout.dcm", 1, "LOCALIZER")])


def test_files_in_a_manifest_are_read_with_a_warning():
    names = write_everything()
    Path("data/list.csv").write_text("\n".join(["path", *names]))
    ids, said = read("data/list.csv")
    assert ids == names
    assert "12 files look like segmentation masks, and are read" in said
    assert "1 files are CT or MR scouts" in said
    assert "--keep" not in said
    for option in "--keep-masks", "--keep-scouts":
        words = ("data/list.csv", "--encoder", "encoder", "-o", "other.npz", option)
        refused("embed", *words, saying=[option, "would do nothing"])


def test_the_options_keep_them():
    names = write_everything()
    assert len(read("data", "--keep-scouts")[0]) == 13
    assert len(read("data", "--keep-masks")[0]) == 24
    ids, said = read("data", "--keep-masks", "--keep-scouts")
    assert ids == names
    assert "--keep" not in said


@pytest.mark.parametrize("column", ["slide", "lesion_id"])
def test_the_patient_is_wider_than_a_slide_or_lesion(column):
    names = [write_ct(f"{n}.dcm", n, PatientID=patient) for n, patient in enumerate("AAAB")]
    scan(9).save("data/4.png")

    def groups(cells, *options):
        lines = map(",".join, zip([*names, "4.png"], cells, strict=True))
        Path("data/list.csv").write_text("\n".join([f"path,{column}", *lines]))
        return "".join(embed("data/list.csv", *options)[0]["group"])

    assert groups("sstuu") == "AAABB"
    assert groups("sstuu", "--group-column", column) == "sstuu"
    assert groups("sssst") == "sssst"
    Path("data/list.csv").write_text(f"path,{column}\n0.dcm,s\n1.dcm,t\n3.dcm,t")
    words = ("embed", "data/list.csv", "--encoder", "encoder", "-o", "other.npz")
    refused(*words, saying=["row 4", '"t" has two PatientIDs', "--group-column none"])
    for n in range(4):
        write_ct(f"{n}.dcm", n, PatientID="ANONYMOUS")
    assert groups("sstuu") == "sstuu"


def test_masks_are_gone_before_names_are_searched_for_patients():
    save("{c}/{c} ({n}).png", scan)
    save("{c}/{c} ({n})_mask.png", blob)
    run("split", "data", "-o", "parts")
    rows = [row for part in Path("parts").glob("*.csv") for row in rows_of(part.read_text())]
    assert len(rows) == 12


@pytest.fixture
def per_patient():
    """A predictor, and a manifest whose second group holds two patients."""
    for n in range(40):
        write_ct(f"{'ab'[n % 2]}/{n}.dcm", n, PatientID=f"p{n}")
    run("fit", "data", "--per", "group", "--encoder", write_encoder("encoder"), "-o", "m.cset")
    for n, patient in enumerate("AABC"):
        write_ct(f"new/{n}.dcm", 50 + n, PatientID=patient)
    Path("data/new.csv").write_text(
        "path,group\nnew/0.dcm,x\nnew/1.dcm,x\nnew/2.dcm,y\nnew/3.dcm,Y"
    )


@pytest.mark.usefixtures("per_patient")
def test_two_patients_get_no_one_answer():
    cause = "new/2.dcm and new/3.dcm have different PatientIDs"
    refused("predict", "m.cset", "data/new.csv", saying=[cause, "--trust-groups"])
    with pytest.raises(coverset.InputError, match=cause):
        coverset.load("m.cset").predict_set("data/new.csv")
    answers = run("predict", "m.cset", "data/new.csv", "--trust-groups").stdout
    assert [row["id"] for row in rows_of(answers)] == ["x", "y"]
    words = ("embed", "data/new.csv", "--encoder", "encoder", "-o", "out.npz", "--trust-groups")
    refused(*words, saying=["--trust-groups", "would do nothing"])


@pytest.mark.usefixtures("per_patient")
def test_the_server_pools_only_one_patients_files():
    files = sorted(Path("data/new").iterdir())
    with Server("m.cset") as server:
        server.images(*files[:2], ("group", "x"))
        assert b"different PatientIDs" in server.images(*files[1:3], ("group", "x"), status=422)


@pytest.mark.usefixtures("per_patient")
def test_a_placeholder_is_no_patient():
    for n in range(2):
        write_ct(f"nameless/{n}.dcm", 60 + n, PatientID="ANONYMOUS")
    refused("predict", "m.cset", "data/nameless", saying=["ANONYMOUS", "placeholder"])
