"""Odd but sound files give the right picture. Damaged or ambiguous ones are refused."""

import io
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from command_line import refused, run
from dicom_files import dataset, encapsulate, save
from PIL import Image
from pydicom import encaps, uid
from samples import write_encoder

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 48, 40), np.uint8)
COLOUR = np.dstack(FRAMES[:3])


@pytest.fixture(autouse=True)
def _encoder(_own_folder_and_cache):
    write_encoder("encoder")


def embedded(path, *options):
    run("embed", path, "--encoder", "encoder", "-o", "out.npz", *options)
    return np.load("out.npz")["features"]


def unreadable(path, cause, *options):
    return refused("embed", path, "--encoder", "encoder", "-o", "x.npz", *options, saying=[cause])


def jpeg(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", **options)
    return file.getvalue()


CODECS = {
    uid.JPEGBaseline8Bit: jpeg,
    uid.JPEGLosslessSV1: lambda pixels: bytes(imagecodecs.jpeg8_encode(pixels, lossless=True)),
    uid.JPEGLSLossless: lambda pixels: bytes(imagecodecs.jpegls_encode(pixels)),
    uid.JPEG2000Lossless: lambda pixels: bytes(
        imagecodecs.jpeg2k_encode(pixels, codecformat="j2k")
    ),
}


def write_dicom(path, pixels, streams, syntax=uid.JPEGBaseline8Bit, **options):
    data = dataset(pixels, "RGB" if pixels is COLOUR else "MONOCHROME2", PatientID="SECRET")
    save(path, encapsulate(data, syntax, streams, **options))
    return path


def with_no_spectral_end(stream):
    scan = stream.index(b"\xff\xda")
    at = scan + int.from_bytes(stream[scan + 2 : scan + 4], "big")
    assert stream[at] == 63
    return stream[:at] + b"\0" + stream[at + 1 :]


def with_padding(stream):
    for marker in b"\xff\xdb", b"\xff\xc0", b"\xff\xda":
        stream = stream.replace(marker, b"\0\0\7" + marker, 1)
    return stream


def with_jfif_2(stream):
    return stream.replace(b"JFIF\0\1", b"JFIF\0\2", 1)


def halved(stream):
    return stream[: len(stream) // 2] + b"\xff\xd9"


@pytest.mark.parametrize("odd", [with_no_spectral_end, with_padding, with_jfif_2])
def test_a_jpeg_with_an_odd_header(odd):
    stream = jpeg(COLOUR)
    assert odd(stream) != stream
    for folder, content in ("plain", stream), ("odd", odd(stream)), ("cut", halved(odd(stream))):
        write_dicom(f"{folder}/a.dcm", COLOUR, [content])
        Path(folder, "b.jpg").write_bytes(content)
    np.testing.assert_array_equal(embedded("odd"), embedded("plain"))
    unreadable("cut", "2 of 2")


def test_spare_bytes_among_the_pixels_are_damage():
    stream = jpeg(COLOUR, restart_marker_rows=1).replace(b"\xff\xd1", bytes(40) + b"\xff\xd1")
    write_dicom("both/a.dcm", COLOUR, [stream])
    Path("both/b.jpg").write_bytes(stream)
    unreadable("both", "2 of 2")


def test_padding_at_the_end_of_a_dicom_stream_is_not_damage():
    stream = jpeg(FRAMES[0])
    padded = write_dicom("b.dcm", FRAMES[0], [stream[:-2] + bytes(40) + stream[-2:]])
    plain = write_dicom("a.dcm", FRAMES[0], [stream])
    np.testing.assert_array_equal(embedded(padded), embedded(plain))


@pytest.mark.parametrize("syntax", [*CODECS, uid.RLELossless], ids=lambda syntax: syntax.keyword)
def test_half_a_stream_in_dicom(syntax):
    if syntax == uid.RLELossless:
        data = dataset(FRAMES[0])
        data.compress(syntax)
        stream = next(encaps.generate_frames(data.PixelData, number_of_frames=1))
    else:
        stream = CODECS[syntax](FRAMES[0])
    for i in range(6):
        write_dicom(f"scans/{i}.dcm", FRAMES[0], [halved(stream) if i == 2 else stream], syntax)
    said = unreadable("scans", "1 of 6").stderr
    assert "2.dcm" in said
    assert "SECRET" not in said
    assert "Corrupt" not in said
    unreadable(write_dicom("open.dcm", FRAMES[0], [halved(stream)[:-2]], syntax), "1 of 1")


@pytest.mark.parametrize("syntax", CODECS, ids=lambda syntax: syntax.keyword)
def test_fragmented_frames_with_no_offset_table(syntax):
    streams = [CODECS[syntax](frame) for frame in FRAMES]
    for i, stream in enumerate(streams):
        write_dicom(f"single/{i}.dcm", FRAMES[i], [stream], syntax)
    expected = embedded("single")
    write_dicom("a.dcm", FRAMES, streams, syntax, fragments_per_frame=3, has_bot=False)
    np.testing.assert_array_equal(embedded("a.dcm", "--frame", "middle"), expected[2:3])
    np.testing.assert_array_equal(embedded("a.dcm", "--frame", "all"), expected)
    streams[1] = bytes(4) + streams[1][4:]
    write_dicom("b.dcm", FRAMES, streams, syntax, fragments_per_frame=3, has_bot=False)
    unreadable("b.dcm", "hold 4 frames", "--frame", "middle")


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_an_animation(name):
    first, *rest = map(Image.fromarray, FRAMES)
    first.save(name, save_all=True, append_images=rest)
    unreadable(name, "an animation of 5 frames")


@pytest.mark.parametrize("imagej", [True, False])
def test_a_stack_with_the_tags_of_one_page(imagej):
    tifffile.imwrite("a.tif", FRAMES, imagej=imagej, truncate=True)
    unreadable("a.tif", "a stack of")
    tifffile.imwrite("one.tif", FRAMES[0], imagej=imagej)
    Image.fromarray(FRAMES[0]).save("one.png")
    np.testing.assert_array_equal(embedded("one.tif"), embedded("one.png"))


def test_a_tiled_tiff_that_leads_with_its_thumbnail():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(COLOUR, tile=(16, 16), subfiletype=1)
        file.write(np.tile(COLOUR, (8, 8, 1)), tile=(16, 16))
    unreadable("a.tif", "only a thumbnail", "--slides", "never")
    unreadable("a.tif", "only a thumbnail", "--slides", "always", "--slide-mpp", 0.5)


@pytest.mark.parametrize("tags", [{}, {"subfiletype": 1}, {"subfiletype": 1, "subifds": 1}])
def test_a_tiff_that_leads_with_its_thumbnail(tags):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(COLOUR[::4, ::4], **tags)
        file.write(COLOUR)
    unreadable("a.tif", "only a thumbnail")
    unreadable("a.tif", "only a thumbnail", "--slides", "always")


def test_a_stack_with_a_thumbnail_after_each_page():
    with tifffile.TiffWriter("a.tif") as file:
        for frame in FRAMES:
            file.write(frame)
            file.write(frame[::4, ::4], subfiletype=1)
    unreadable("a.tif", "a stack of")


def test_a_tiff_with_its_thumbnail_nested_in_it():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(COLOUR, subifds=1)
        file.write(COLOUR[::4, ::4], subfiletype=1)
    Image.fromarray(COLOUR).save("a.png")
    np.testing.assert_array_equal(embedded("a.tif"), embedded("a.png"))
