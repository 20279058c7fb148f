"""DICOM pixels against pydicom's, and what becomes of tags and frames."""

import zipfile
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from command_line import refused, run
from dicom_files import encapsulate, error_against, shown_by_pydicom, write
from pydicom import uid
from samples import CLASSES, write_encoder

import coverset

SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
# One whose encoding belies its header, and 32 bits in the retired big-endian encoding.
REFUSED = ("SC_rgb_jpeg.dcm", "rtdose_expb.dcm", "rtdose_expb_1frame.dcm")
RANDOM = np.random.default_rng(0)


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


def test_a_later_jpeg_2000_frame_in_several_fragments():
    frames = RANDOM.integers(0, 4000, (3, 40, 40)).astype(np.uint16)
    data = write("plain.dcm", frames, bits=12)
    options = {"codecformat": "j2k", "bitspersample": 12, "reversible": True}
    streams = [imagecodecs.jpeg2k_encode(frame, **options) for frame in frames]
    encapsulate(data, uid.JPEG2000Lossless, streams, fragments_per_frame=3, has_bot=False)
    data.save_as("a.dcm")
    assert error_against(shown_by_pydicom("plain.dcm", 2), "a.dcm", "--frame", 3).max() < 1.5


def test_patients_are_groups_and_no_tag_reaches_the_predictor():
    for c, name in enumerate(CLASSES):
        for i in range(20):
            array = RANDOM.integers(0, 200, (14, 14)).astype(np.uint8) + np.uint8(20 * c)
            tags = {"PatientID": f"SECRET-{c}-{i // 2}", "PatientName": "SECRET^A"}
            write(f"scans/{name}/series/IM{i}", array, InstitutionName="SECRET", **tags)
    result = run("fit", "scans", "--encoder", write_encoder("encoder"), "-o", "model.cset")
    assert "60 labelled rows in 30 groups" in result.stdout
    assert "PatientID is taken as the group" in result.stderr
    assert "not taken as groups" not in result.stderr
    assert "SECRET" not in result.stdout + result.stderr
    with zipfile.ZipFile("model.cset") as file:
        content = b"".join(file.read(name) for name in file.namelist())
    assert b"SECRET" not in content.replace(b"\0", b"")

    Path("m.csv").write_text("path,group\nscans/mel/series/IM0,a\nscans/mel/series/IM1,b")
    warnings = run("embed", "m.csv", "--encoder", "encoder", "-o", "out.npz").stderr
    assert "one PatientID are in different groups" in warnings


def test_a_patient_is_the_decoded_id_with_its_issuer():
    patients = [
        ("a", "Zü-1", None, "ISO_IR 100"),
        ("a", "Zü-1", None, "ISO_IR 192"),
        ("b", "山田", "Süd", "ISO_IR 192"),
        ("b", "山田", "Süd", "GB18030"),
        ("c", "Ж7", None, "ISO_IR 144"),
        ("c", "Ж7", None, ["ISO 2022 IR 6", "ISO 2022 IR 144"]),
        ("d", "1", "A", None),
        ("e", "1", "B", None),
        ("f", "2", "A", None),
        ("f", "2", None, None),
        ("g", "Zö", None, None),
    ]
    for i, (_, name, issuer, characters) in enumerate(patients):
        tags = {"SpecificCharacterSet": characters, "PatientID": name, "IssuerOfPatientID": issuer}
        array = RANDOM.integers(0, 255, (12, 12)).astype(np.uint8)
        write(f"in/{i:02}.dcm", array, **{key: x for key, x in tags.items() if x})
    result = run("embed", "in", "--encoder", write_encoder("encoder"), "-o", "out.npz")
    groups = [*np.load("out.npz")["group"]]
    people = [person for person, *_ in patients]
    assert [*map(groups.index, groups)] == [*map(people.index, people)]
    assert (groups[0], groups[6]) == ("Zü-1", "1^^^A")
    assert "1 DICOM files have a PatientID or an issuer that is not in their" in result.stderr


def test_a_study_holds_more_than_images():
    array = RANDOM.integers(0, 255, (12, 12)).astype(np.uint8)
    write("study/ct/image", array, SOPClassUID=uid.CTImageStorage)
    write("study/ct/private", array, SOPClassUID="1.2.3.4")
    write("study/other/mask", array, SOPClassUID=uid.SegmentationStorage)
    write("study/other/dose", array, SOPClassUID=uid.RTDoseStorage)
    for name in "rtplan.dcm", "test-SR.dcm":
        Path("study/other", name).write_bytes((SAMPLES / name).read_bytes())
    options = ("--encoder", write_encoder("encoder"), "-o", "out.npz")
    assert "4 DICOM files are skipped" in run("embed", "study", *options).stderr
    assert [*np.load("out.npz")["ids"]] == ["ct/image", "ct/private"]
    assert [*np.load("out.npz")["classes"]] == ["ct"]
    with pytest.warns(coverset.CoversetWarning) as warnings:
        assert len(coverset.embed("study", "encoder")) == 2
    assert any("4 DICOM files are skipped" in str(warning.message) for warning in warnings)
    refused("embed", "study/other", *options, saying=["all its DICOM files are reports"])
    run("embed", "study/other/dose", *options)

    # An image that is cut short is not one of them.
    content = Path("study/ct/image").read_bytes()
    Path("study/ct/cut").write_bytes(content[: content.index(b"\x28\0\2\0")])
    refused("embed", "study", *options, saying=["1 of 3", "ct/cut", "holds no image"])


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
    Path("in/list.csv").write_text("\n".join(["path", *(x.name for x in Path("in").iterdir())]))
    embed = ("embed", "in/list.csv", "--encoder", write_encoder("encoder"), "-o", "out.npz")
    refused(*embed, saying=["8 of 8", "60000 x 60000", "1000000000 frames", "holds no image"])
