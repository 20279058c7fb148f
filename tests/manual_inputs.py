"""Small stand-ins for the files that the manual's examples name.

Each is made when an example first names it, unless an earlier example on its page wrote it.
"""

import os
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from command_line import ROOT, run
from h5_files import write_h5
from PIL import Image
from samples import CLASSES, arrays, save, write_class_folders, write_model
from slide_files import APERIO, tissue, write_tiff

HUB_MODELS = [
    "google/siglip-base-patch16-224",
    "google/vit-base-patch16-224",
    "facebook/dinov2-small",
]
FINDINGS = ["Edema", "Mass", "Nodule"]
SITES = ["north", "south", "east"]


def seed_of(path):
    """So that no two files share a row."""
    return zlib.crc32(f"{Path.cwd().name}/{path}".encode())


def images(each):
    return lambda path: write_class_folders(path, each, seed_of(path))


def image_table(path, each):
    folder = write_class_folders(f"{path.stem}-images", each, seed_of(path))
    files = sorted(folder.glob("*/*"))
    groups = [f"{Path.cwd().name}-{path.stem}-patient{k}" for k in range(len(files))]
    return pd.DataFrame({"path": files, "label": [x.parent.name for x in files], "group": groups})


def manifest(each, change=lambda rows: rows):
    return lambda path: change(image_table(path, each)).to_csv(path, index=False)


def with_sources(rows):
    return rows.assign(source=[SITES[k % 3] for k in range(len(rows))])


def with_a_rare_class(rows):
    return rows.assign(label=rows.label.mask((rows.label == "nv") & (rows.index % 5 == 0), "df"))


def as_knees(rows):
    return rows.assign(label=[f"KL{k // 15}" for k in rows.index], group=rows.index // 2)


def graded_images(path):
    path.mkdir()
    files = sorted(write_class_folders("ungraded", 16).glob("*/*"))
    for k, file in enumerate(files):
        grade = path / ["none", "mild", "moderate", "severe"][k // 12]
        grade.mkdir(exist_ok=True)
        file.rename(grade / f"{k}.png")


def ground_truth(path):
    rows = image_table(path, 10)
    pd.get_dummies(rows.label, dtype=int).assign(image=rows.path).to_csv(path, index=False)
    pd.DataFrame({"image": rows.path, "lesion_id": rows.group}).to_csv("lesions.csv", index=False)


def features(rows):
    return lambda path: save(path, rows, seed_of(path))


def bare_features(path):
    np.save(path, arrays(60, seed_of(path))["features"])


def features_of_images(path):
    run("embed", "labelled", "-o", "embedded.npz")
    np.save(path, np.load("embedded.npz")["features"][:10])


def labels(path):
    pd.DataFrame({"label": CLASSES * 20, "group": range(60)}).to_csv(path, index=False)


def outputs(path):
    odds = np.exp(np.random.default_rng(seed_of(path)).normal(2 * np.tile(np.eye(3), (40, 1))))
    rows = pd.DataFrame(odds / odds.sum(1, keepdims=True), columns=CLASSES).add_prefix("prob_")
    rows.assign(label=CLASSES * 40, group=range(120)).to_csv(path, index=False)


def films(path):
    """A finding brightens its channel."""
    random = np.random.default_rng(seed_of(path))
    rows = pd.DataFrame((random.random((180, 3)) < 0.4).astype(int), columns=FINDINGS)
    Path("films").mkdir()
    for k, marks in enumerate(rows.to_numpy()):
        pixels = random.integers(0, 200, (12, 12, 3)) + 40 * marks
        Image.fromarray(pixels.astype(np.uint8)).save(f"films/{k}.png")
    rows.assign(path=[f"films/{k}.png" for k in rows.index]).to_csv(path, index=False)


def sigmoid_outputs(path):
    random = np.random.default_rng(0)
    marks = (random.random((90, 3)) < 0.4).astype(np.int8)
    np.savez(path, logits=random.normal(2 * marks - 1), labels=marks, classes=FINDINGS)


def slide_features(path, kind=0):
    random = np.random.default_rng(seed_of(path))
    return write_h5(path, random.normal(arrays()["prototypes"][kind], 0.5, (14, 20)).astype("f4"))


def slide_table(path):
    """Two slides a patient."""
    rows = [
        (slide_features(f"features/{k}.h5", k // 2 % 3), CLASSES[k // 2 % 3], f"p{k // 2}")
        for k in range(120)
    ]
    pd.DataFrame(rows, columns=["path", "label", "group"]).to_csv(path, index=False)


def second_model(path):
    """Of the slides that slides.csv lists, and of the new ones."""
    for name in [*range(120), "case1", "case2"]:
        slide_features(path / f"{name}.h5")


def one_image(path):
    next(write_class_folders("one", 1, seed_of(path)).glob("mel/*")).rename(path)


def with_subgroups(rows):
    places = np.arange(len(rows))
    return rows.assign(sex=np.where(places % 2, "F", "M"), age=20 + places % 60)


def predictor(path):
    provide("labelled")
    run("fit", "labelled", "-o", path)


INPUTS = {
    "all-hospitals.csv": manifest(90, with_sources),
    "consecutive.csv": manifest(100, lambda rows: rows[:-30]),
    "features.npy": bare_features,
    "features.npz": features(150),
    "films.csv": films,
    "ground-truth.csv": ground_truth,
    "held-out": images(10),
    "image.png": one_image,
    "knees.csv": manifest(24, as_knees),
    "labelled": images(38),
    "labelled.csv": manifest(60),
    "labels.csv": labels,
    "lesions.csv": manifest(100, with_a_rare_class),
    "manifest.csv": manifest(10, lambda rows: rows.assign(source=SITES[:2] * 15)),
    "new": images(3),
    "new-features.npy": bare_features,
    "new-outputs.csv": outputs,
    "outputs.csv": outputs,
    "outputs.npz": sigmoid_outputs,
    "pilot": images(30),
    "retina": graded_images,
    "second-model": second_model,
    "slide.svs": lambda path: write_tiff(path, tissue(side=512), 2, description=APERIO),
    "slides.csv": slide_table,
    "study.csv": manifest(60, with_subgroups),
    "test.npz": features(60),
    "tissue.cset": predictor,
    "train.npz": features(60),
    "unlabelled": images(80),
}
INPUTS_OF_PAGE = {
    "docs/reference/python.md": {"labelled": images(10)},
    "docs/reference/server.md": {
        "features.npy": features_of_images,
        "groups.npy": lambda path: np.save(path, np.arange(10) // 2),
    },
    "docs/guides/daily-use.md": {"new": images(40), "unlabelled": images(120)},
    "docs/guides/hospitals.md": {"new": images(30)},
    "docs/guides/slides.md": {
        "new": lambda path: [slide_features(path / f"case{k}.h5") for k in "12"]
    },
}


def provide(name, page=None):
    maker = (INPUTS | INPUTS_OF_PAGE.get(page, {})).get(name)
    if maker and not Path(name).exists():
        maker(Path(name))


def provide_inputs(code, page):
    without_outputs = re.sub(r"(-o |--output |--report |output=)\S+", "", code)
    for word in re.findall(r"[\w./-]+", without_outputs):
        provide(word.rstrip("/"), page)


def set_up():
    """The repository's examples, and tiny models in the cache under the hub's names."""
    Path("examples").symlink_to(ROOT / "examples")
    for seed, name in enumerate(HUB_MODELS):
        write_model(Path(os.environ["XDG_CACHE_HOME"], "coverset/models", name), seed)
