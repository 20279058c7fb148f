"""What reaches the model is what Pillow would give it."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from command_line import refused, run
from PIL import Image, ImageOps
from samples import SIDE, flat_features, write_encoder

# One grey level in one pixel moves a feature by 4e-4.
EXACT = 1e-6


def noise(height=30, width=20, channels=(3,), seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, *channels), np.uint8)


def embedded(path, *options):
    if not Path("encoder").exists():
        write_encoder("encoder")
    run("embed", path, "--encoder", "encoder", "-o", "out.npz", *options)
    return np.load("out.npz")["features"]


def expected(picture):
    return flat_features(picture.convert("RGB").resize((SIDE, SIDE), Image.BICUBIC))


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("short_side", [None, SIDE, 15])
def test_resizing_and_cropping(name, short_side):
    resize = {"resize": {"short_side": short_side}} if short_side else {}
    write_encoder("encoder", filter=name, **resize)
    Path("images").mkdir()
    shapes = [(1, 1), (SIDE, SIDE), (5, 9), (SIDE, 40), (301, 97), (2, 150)]
    shapes += np.random.default_rng(0).integers(3, 200, (20, 2)).tolist()
    references = []
    for i, shape in enumerate(shapes):
        picture = Image.fromarray(noise(*shape, seed=i))
        picture.save(f"images/{i:02}.png")
        size = [side * short_side // min(shape) if short_side else SIDE for side in picture.size]
        left, top = ((side - SIDE) // 2 for side in size)
        scaled = picture.resize(size, Image.Resampling[name.upper()])
        references.append(flat_features(scaled.crop((left, top, left + SIDE, top + SIDE))))
    np.testing.assert_allclose(embedded("images"), references, atol=EXACT)


@pytest.mark.parametrize(
    "name",
    [f"{mode}.png" for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]]
    + [f"{mode}.TIF" for mode in ["RGB", "RGBA", "L", "LA", "P", "1"]]
    + [f"{mode}.bmp" for mode in ["RGB", "RGBA", "L", "P", "1"]]
    + ["RGB.jpg", "L.jpeg", "RGB.webp", "RGBA.webp"],
)
def test_colour_modes(name):
    mode = Path(name).stem
    picture = Image.fromarray(noise(channels=(4,)))
    (picture if "A" in mode else picture.convert("RGB")).convert(mode).save(name)
    np.testing.assert_allclose(embedded(name)[0], expected(Image.open(name)), atol=EXACT)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_orientation(suffix):
    Path("images").mkdir()
    references = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        path = f"images/{orientation}.{suffix}"
        Image.fromarray(noise()).save(path, exif=exif)
        references.append(expected(ImageOps.exif_transpose(Image.open(path))))
    np.testing.assert_allclose(embedded("images"), references, atol=EXACT)


@pytest.mark.parametrize("white", [255, 4095, 65535])
@pytest.mark.parametrize("name", ["grey.png", "grey.tif", "colour.tif"])
def test_sixteen_bit_files_of_each_depth(name, white):
    pixels = noise(channels=(3,) if "colour" in name else ())
    pixels[0] = 255
    deep = np.round(pixels * (white / 255)).astype(np.uint16)
    Image.fromarray(deep).save(name) if "png" in name else tifffile.imwrite(name, deep)
    for rules in 1, 2:
        features = embedded(name, "--pixel-rules", rules)[0]
        np.testing.assert_allclose(features, expected(Image.fromarray(pixels)), atol=EXACT)


def test_a_tiff_whose_zero_is_white_or_that_has_a_thumbnail():
    pixels = noise(channels=())
    with tifffile.TiffWriter("image.tif") as file:
        file.write(255 - pixels, photometric="miniswhite")
        file.write(pixels[::4, ::4])
    reference = expected(Image.fromarray(pixels))
    np.testing.assert_allclose(embedded("image.tif")[0], reference, atol=EXACT)


def test_every_unreadable_image_is_listed_with_its_own_cause():
    Path("images").mkdir()
    for suffix in ["jpg", "png", "tif", "bmp", "webp"]:
        path = Path(f"images/cut.{suffix}")
        Image.fromarray(noise(200, 200)).save(path)
        path.write_bytes(path.read_bytes()[:9000])
    Path("images/text.jpg").write_text("<svg/>")
    Path("images/empty.png").touch()
    Path("images/link.png").symlink_to("absent")
    tifffile.imwrite("images/float.tif", np.ones((9, 9), np.float32))
    tifffile.imwrite("images/stack.tif", np.ones((5, 9, 9), np.uint8))
    Image.fromarray(noise()).save("images/huge.png")
    content = bytearray(Path("images/huge.png").read_bytes())
    content[16:24] = struct.pack(">II", 50_000, 50_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("images/huge.png").write_bytes(content)
    Image.fromarray(noise()).save("images/huge.bmp")
    content = bytearray(Path("images/huge.bmp").read_bytes())
    content[18:26] = struct.pack("<ii", 60_000, -60_000)
    Path("images/huge.bmp").write_bytes(content)
    content[18:30] = struct.pack("<iiHH", 30, 30, 1, 16)
    Path("images/five-bits.bmp").write_bytes(content)
    first, second = (Image.fromarray(noise(seed=seed)) for seed in range(2))
    first.save("images/film.webp", save_all=True, append_images=[second])
    Image.fromarray(noise()).save("images/good.png")

    write_encoder("encoder")
    result = refused("embed", "images", "--encoder", "encoder", "-o", "x.npz", saying=["14 of 15"])
    causes = {
        "cut.jpg": "JPEG",
        "cut.png": "cannot be decoded",
        "cut.tif": "cannot be decoded",
        "cut.bmp": "cannot be decoded",
        "cut.webp": "cannot be decoded",
        "huge.bmp": "60000 x 60000 pixels exceed the limit",
        "five-bits.bmp": "do not have 8 bits each",
        "film.webp": "2 frames",
        "text.jpg": "not a JPEG, PNG, TIFF",
        "empty.png": "not a JPEG, PNG, TIFF",
        "link.png": "No such file",
        "float.tif": "floating-point",
        "stack.tif": "5 pages",
        "huge.png": "50000 x 50000 pixels exceed the limit",
    }
    for name, cause in causes.items():
        (line,) = (line for line in result.stderr.splitlines() if name in line)
        assert cause in line


@pytest.mark.parametrize("ending", ["jpg", "png", "tif"])
def test_every_orientation_is_set_upright(ending):
    stored = Image.fromarray(np.random.default_rng(0).integers(0, 255, (9, 14, 3), np.uint8))
    Path("turned").mkdir()
    expected = []
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored.save(path := f"turned/{orientation}.{ending}", exif=exif)
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(Path(path).read_bytes())))
        expected.append(flat_features(upright.resize((SIDE, SIDE), Image.BICUBIC)))
    run("embed", "turned", "--encoder", write_encoder("flat"), "-o", "turned.npz")
    np.testing.assert_allclose(np.load("turned.npz")["features"], expected, atol=1e-6)
