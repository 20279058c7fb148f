"""DICOM pixels against pydicom's, and what becomes of tags and frames."""

import zipfile
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from command_line import refused, run
from pydicom import pixels, uid
from samples import CLASSES, write_encoder

SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
# One whose encoding belies its header, and 32 bits in the retired big-endian encoding.
REFUSED = ("SC_rgb_jpeg.dcm", "rtdose_expb.dcm", "rtdose_expb_1frame.dcm")
RANDOM = np.random.default_rng(0)


def write(path, array, kind="MONOCHROME2", bits=None, **tags):
    data = pydicom.Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(array, kind, bits or 8 * array.itemsize)
    data.update(tags)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return data


def shown_by_pydicom(path, frame=0):
    data = pydicom.dcmread(path)
    array = pixels.pixel_array(data, index=frame)
    if data.PhotometricInterpretation == "PALETTE COLOR":
        array = pixels.apply_color_lut(array, data)
    if array.ndim == 3:
        return array / np.iinfo(array.dtype).max * 255
    values = pixels.apply_modality_lut(array, data).astype(float)
    low, high = (
        (0, 2**data.BitsStored - 1) if data.BitsStored <= 8 else (values.min(), values.max())
    )
    if "WindowCenter" in data:
        values = pixels.apply_windowing(values, data)
        low, high = pixels.apply_windowing(np.array([-1e9, 1e9]), data)
    grey = (values - low) / (high - low) * 255
    return np.dstack([255 - grey if data.PhotometricInterpretation == "MONOCHROME1" else grey] * 3)


def error_against(expected, path, *options):
    """Through an encoder whose features are the pixels of a middle square, up to their scale."""
    side = min(*expected.shape[:2], 128)
    height, width = expected.shape[:2]
    size = {"resize": {"height": height, "width": width}, "mean": [-1] * 3, "std": [1] * 3}
    write_encoder("encoder", side=side, **size)
    run("embed", path, "--encoder", "encoder", "-o", "out.npz", *options)
    top, left = (height - side) // 2, (width - side) // 2
    target = 255 + expected[top : top + side, left : left + side].transpose(2, 0, 1).ravel()
    return np.abs(np.load("out.npz")["features"][0] * np.linalg.norm(target) - target)


def sample_files():
    """All that pydicom installs and can show, but for three."""
    for path in sorted(SAMPLES.glob("*.dcm")):
        try:
            if path.name not in REFUSED:
                shown_by_pydicom(path)
                yield path.name
        except (AttributeError, ValueError, RuntimeError, pydicom.errors.InvalidDicomError):
            continue


NAMES = list(sample_files())


def test_the_samples_span_every_codec():
    found = {pydicom.dcmread(SAMPLES / name).file_meta.TransferSyntaxUID for name in NAMES}
    assert found >= {
        *(uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.RLELossless),
        *(uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLosslessSV1),
        *(uid.JPEGLSLossless, uid.JPEGLSNearLossless, uid.JPEG2000, uid.JPEG2000Lossless),
    }


@pytest.mark.parametrize("name", NAMES)
def test_pixels_agree_with_pydicom(name):
    error = error_against(shown_by_pydicom(SAMPLES / name), SAMPLES / name, "--frame", 1)
    syntax = pydicom.dcmread(SAMPLES / name).file_meta.TransferSyntaxUID
    if syntax in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        # Lossy JPEG leaves the transform's rounding and the upsampling of colour to the decoder.
        assert error.mean() < 1.5
    else:
        assert error.max() < 1.5


@pytest.mark.parametrize("kind", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(
    "tags",
    [
        {},
        {"WindowCenter": [40, 500], "WindowWidth": [400, 2000]},
        {"WindowCenter": 40, "WindowWidth": 400, "VOILUTFunction": "SIGMOID"},
    ],
)
def test_rescale_window_and_inversion(kind, tags):
    array = RANDOM.integers(-100, 900, (20, 20)).astype(np.int16)
    write("a.dcm", array, kind, 12, RescaleSlope=2, RescaleIntercept=-1024, **tags)
    assert error_against(shown_by_pydicom("a.dcm"), "a.dcm").max() < 1.5


def test_an_enhanced_file_keeps_its_window_in_functional_groups():
    frames = RANDOM.integers(0, 2000, (3, 20, 20)).astype(np.uint16)
    scale = {"RescaleSlope": 1, "RescaleIntercept": -1000}
    window = {"WindowCenter": 0, "WindowWidth": 600}
    write("plain.dcm", frames[1], **scale, **window)
    group, items = pydicom.Dataset(), [pydicom.Dataset(), pydicom.Dataset()]
    items[0].update(scale)
    items[1].update(window)
    group.PixelValueTransformationSequence, group.FrameVOILUTSequence = items[:1], items[1:]
    write("a.dcm", frames, SharedFunctionalGroupsSequence=[group])
    assert error_against(shown_by_pydicom("plain.dcm"), "a.dcm", "--frame", "middle").max() < 1.5


def test_a_later_jpeg_2000_frame_in_several_fragments():
    frames = RANDOM.integers(0, 4000, (3, 40, 40)).astype(np.uint16)
    data = write("plain.dcm", frames, bits=12)
    options = {"codecformat": "j2k", "bitspersample": 12, "reversible": True}
    streams = [imagecodecs.jpeg2k_encode(frame, **options) for frame in frames]
    data.PixelData = pydicom.encaps.encapsulate(streams, fragments_per_frame=3, has_bot=False)
    data["PixelData"].VR = "OB"
    data.file_meta.TransferSyntaxUID = uid.JPEG2000Lossless
    data.save_as("a.dcm")
    assert error_against(shown_by_pydicom("plain.dcm", 2), "a.dcm", "--frame", 3).max() < 1.5


def test_patients_are_groups_and_no_tag_reaches_the_predictor():
    for c, name in enumerate(CLASSES):
        for i in range(20):
            array = RANDOM.integers(0, 200, (14, 14)).astype(np.uint8) + np.uint8(20 * c)
            tags = {"PatientID": f"SECRET-{c}-{i // 2}", "PatientName": "SECRET^A"}
            write(f"scans/{name}/series/IM{i}", array, InstitutionName="SECRET", **tags)
    result = run("fit", "scans", "--encoder", write_encoder("encoder"), "-o", "model.cset")
    assert result.stdout.split("all")[1].split()[:2] == ["60", "30"]
    assert "PatientID is taken as the group" in result.stderr
    assert "not taken as groups" not in result.stderr
    assert "SECRET" not in result.stdout + result.stderr
    with zipfile.ZipFile("model.cset") as file:
        content = b"".join(file.read(name) for name in file.namelist())
    assert b"SECRET" not in content.replace(b"\0", b"")

    Path("m.csv").write_text("path,group\nscans/mel/series/IM0,a\nscans/mel/series/IM1,b")
    warnings = run("embed", "m.csv", "--encoder", "encoder", "-o", "out.npz").stderr
    assert "one PatientID are in different groups" in warnings


def test_several_frames_need_a_choice():
    frames = RANDOM.integers(0, 255, (5, 12, 12)).astype(np.uint8)
    write("in/cine.dcm", frames)
    embed = ("embed", "in", "--encoder", write_encoder("encoder"), "-o", "out.npz")
    refused(*embed, saying=["cine.dcm", "5 frames", "--frame"])
    refused(*embed, "--frame", 6, saying=["cine.dcm", "number 6"])
    refused(*embed, "--frame", 0, saying=["middle"], status=2)
    run(*embed, "--frame", "all")
    every = dict(np.load("out.npz"))
    assert [*every["ids"]] == [f"cine.dcm:{i}" for i in range(1, 6)]
    assert set(every["group"]) == {"cine.dcm"}
    assert len(np.unique(every["features"], axis=0)) == 5
    Path("out.npz").unlink()
    run(*embed, "--frame", "middle")
    np.testing.assert_array_equal(np.load("out.npz")["features"], every["features"][2:3])


def test_files_that_cannot_be_shown():
    array = np.zeros((4, 4), np.uint8)
    write("in/huge.dcm", array, Rows=60_000, Columns=60_000)
    write("in/long.dcm", array, NumberOfFrames=10**9)
    write("in/short.dcm", array, Rows=400, Columns=400)
    for name in ("rtplan.dcm", "MR_truncated.dcm", *REFUSED):
        Path("in", name).write_bytes((SAMPLES / name).read_bytes())
    embed = ("embed", "in", "--encoder", write_encoder("encoder"), "-o", "out.npz")
    refused(*embed, saying=["8 of 8", "60000 x 60000", "1000000000 frames", "holds no image"])
