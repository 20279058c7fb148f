"""`explain` keeps the support set between calls, and never shows one that has changed."""

import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from samples import arrays, save, write_class_folders, write_encoder

import coverset

pytestmark = pytest.mark.filterwarnings("ignore::coverset.CoversetWarning")


@pytest.fixture
def classifier():
    write_class_folders("new", 2, 1)
    encoder = write_encoder("encoder")
    return coverset.ConformalClassifier(encoder=encoder).fit(write_class_folders("labelled"))


def outcome(classifier, *inputs, **options):
    try:
        return coverset.explain(classifier, *inputs, **options).to_dict()
    except coverset.InputError as error:
        return str(error)


def checked(classifier, *inputs, **options):
    """It must be what a classifier that has kept nothing gives."""
    fresh = pickle.loads(pickle.dumps(classifier))
    own = outcome(classifier, *inputs, **options)
    assert own == outcome(fresh, *inputs, **options)
    return own


def test_the_same_images_are_not_encoded_again(classifier):
    new = coverset.embed("new", "encoder")
    first = checked(classifier, new, "labelled")
    shutil.rmtree("encoder")
    assert outcome(classifier, new, "labelled") == first
    assert len(coverset.explain(classifier, new, "labelled", alpha=0.5)) > 0
    assert "data:image/jpeg" in classifier.predict_all(new, explain="labelled").to_html()
    assert "encoder" in outcome(pickle.loads(pickle.dumps(classifier)), new, "labelled")


def overwrite_keeping_size_and_time(path=Path("labelled/mel/3.png")):
    before, other = path.stat(), Path("labelled/nv/3.png").read_bytes()
    assert len(other) == before.st_size
    path.write_bytes(other)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        overwrite_keeping_size_and_time,
        lambda: os.remove("labelled/mel/3.png"),
        lambda: shutil.copy("new/mel/0.png", "labelled/mel/new.png"),
        lambda: os.rename("labelled/mel/3.png", "labelled/nv/moved.png"),
        lambda: [x.rename(x.with_stem(f"{x.stem}a")) for x in list(Path("labelled").glob("*/*"))],
    ],
)
def test_a_change_to_the_folder_is_seen(classifier, change):
    first = checked(classifier, "new", "labelled")
    shutil.copytree("labelled", "spare")
    change()
    assert checked(classifier, "new", "labelled") != first
    shutil.rmtree("labelled")
    os.rename("spare", "labelled")
    assert checked(classifier, "new", "labelled") == first


def test_a_change_to_a_manifest_or_to_images_in_memory_is_seen(classifier):
    paths = sorted(Path("labelled").glob("*/*"))
    labels = [path.parent.name for path in paths]
    pd.DataFrame({"path": paths, "label": labels}).to_csv("list.csv", index=False)
    first = checked(classifier, "new", "list.csv")
    pd.read_csv("list.csv").assign(group=labels).to_csv("list.csv", index=False)
    assert checked(classifier, "new", "list.csv") != first

    pixels = [np.array(Image.open(path)) for path in paths]
    assert isinstance(checked(classifier, "new", (pixels, labels)), dict)
    pixels[4][:7] = 0
    assert "not fitted on this row" in checked(classifier, "new", (pixels, labels))


def test_a_change_to_stored_features_or_a_new_fit_is_seen():
    support, new = arrays(), arrays(9, 1)["features"]
    features, labels = support["features"], support["labels"]
    classifier = coverset.ConformalClassifier().fit(features, labels)
    first = checked(classifier, new, save("s.npz", classes=None, prototypes=None))
    save("s.npz", classes=None, prototypes=None, ids=[f"i{i}" for i in range(60)])
    assert checked(classifier, new, "s.npz") != first

    assert checked(classifier, new, (features, labels)) == first
    assert "its label is not" in checked(classifier, new, (features, np.roll(labels, 1)))
    classifier.fit(features[:45], labels[:45])
    assert "not fitted on this row" in checked(classifier, new, (features, labels))
    assert isinstance(checked(classifier, new, (features[:45], labels[:45])), dict)
    features[5, 0] += 1
    assert "not fitted on this row" in checked(classifier, new, (features[:45], labels[:45]))
