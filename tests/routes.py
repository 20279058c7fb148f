"""One seeded data set, altered so that each reading option matters, and written in each form."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import dicom_files
import h5py
import numpy as np
import pandas as pd
from PIL import Image
from pydicom.uid import CTImageStorage
from samples import CLASSES, flat_features

import coverset

SIDE = 4
NAME = r"im[b-z]{8}(?:_mask)?"
SLIDE_OPTIONS = {"slides": "always", "slide_mpp": 1.0, "mpp": 1.0, "tile": SIDE, "tissue": 0.9}
PIXEL_OPTIONS = ["frame", "pixel_rules", "keep_masks", "keep_scouts", *SLIDE_OPTIONS]


def features_of(pictures):
    """The row that stands for a patient is drawn by its bits, so the encoder must round them."""
    features = coverset.embed(list(pictures), "encoder").features
    np.testing.assert_allclose(features, list(map(flat_features, pictures)), atol=1e-6)
    return list(features)


def write_png(path, picture, _):
    Image.fromarray(picture).save(path)


class Study:
    """`table`, `values` and `pictures` are what is written. `meant` is what must be read."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        patient = np.repeat(np.arange(18), random.permutation([1, 2, 3] * 6))
        numbers = random.integers(10**8, 10**9, 18)
        self.patient, self.codes = patient, patient % 3
        self.table = pd.DataFrame(
            {
                "id": self.names(),
                "label": np.array(CLASSES)[self.codes],
                "group": [f"patient{number}" for number in numbers[patient]],
                "source": np.where(patient < 9, "north", "south"),
            }
        )
        self.meant = self.table.copy()
        self.options, self.parameters, self.second_table = {}, {}, None
        self.content, self.columns, self.stored_as = "features", None, "features"
        self.suffix, self.write, self.path_column = ".png", write_png, "path"
        self.show(self.draw())

    def names(self):
        letters = self.random.choice(list("bcdfghjklmnpqrstvwxz"), (len(self.patient), 8))
        return ["im" + "".join(row) for row in letters]

    def draw(self, grey=False):
        """Each class has a brighter band of its own. All pixels are dark enough to be tissue."""
        pictures = self.random.integers(20, 150, (len(self.codes), SIDE, SIDE, 3), np.uint8)
        pictures[np.arange(len(pictures)), self.codes] += 25
        return pictures[..., :1].repeat(3, 3) if grey else pictures

    def show(self, pictures):
        self.pictures = list(pictures)
        self.hold(features_of(pictures))

    def hold(self, values):
        self.values = np.array(values, np.float32)
        self.meant["values"] = list(self.values)

    def mislead(self, column):
        """The usual column gets other rows' cells."""
        self.table[column] = self.random.permutation(self.table[column])

    def shuffled(self, table):
        table = table.sample(frac=1, random_state=self.random).reset_index(drop=True)
        return table.sample(frac=1, axis=1, random_state=self.random)


# What is done to the study for each option. Where the option is ignored, other rows are read.


def plain(_):
    pass


def logits(study):
    study.hold(study.random.normal(size=(len(study.codes), 3)) + 2 * np.eye(3)[study.codes])
    study.content = "logits"


def probabilities(study):
    logits(study)
    study.hold(np.exp(study.values) / np.exp(study.values).sum(1, keepdims=True))
    study.content = study.stored_as = "probabilities"
    study.columns = [f"prob_{name}" for name in CLASSES]


def findings(study, others=("bcc|nv", "No Finding")):
    study.table.loc[::4, "label"] = np.resize(others, len(study.table[::4]))
    study.meant["label"] = study.table["label"]


def renamed(study, column, name):
    study.table[name] = study.table[column]
    study.mislead(column)
    study.options[f"{column}_column"] = name


def source_column(study):
    renamed(study, "source", "clinic")
    study.parameters["guarantee"] = "source"


def id_column(study):
    study.table["accession"] = study.meant["id"] = study.names()
    study.options["id_column"] = "accession"


def path_column(study):
    study.path_column = study.options["path_column"] = "second_look"


def feature_columns(study):
    noise = pd.DataFrame(study.random.normal(size=study.values.shape)).add_prefix("f")
    study.table = study.table.join(noise)
    study.columns = [f"emb{k}" for k in range(study.values.shape[1])]
    study.options["feature_columns"] = "emb*"


def content(study):
    logits(study)
    study.columns, study.options["content"] = CLASSES, "logits"


def classes(study):
    probabilities(study)
    study.values, study.columns = study.values[:, [2, 0, 1]], None
    study.options |= {"classes": ["nv", "bcc", "mel"], "content": "probabilities"}


def order_of_classes(study):
    study.options["classes"] = ["nv", "bcc", "mel"]


def group_by(study):
    visits = study.table["group"].str.replace("patient", "visit")
    study.table["id"] = visits + "-" + study.table["id"]
    study.mislead("group")
    study.options["group_by"] = r"(visit\d+)-"


def labels(study):
    study.second_table = study.table[["id", "label"]]
    study.table = study.table.drop(columns="label")


def new_labels(study):
    study.second_table = study.table[["id", "label"]]
    study.mislead("label")


def join(study):
    """Either shared column gives every row a label, and only one gives the right label."""
    visits = np.arange(18)
    study.table = study.table.drop(columns="label")
    study.table["exam"] = [f"e{k}" for k in study.patient]
    study.table["order"] = [f"o{k}" for k in study.patient]
    study.second_table = pd.DataFrame(
        {
            "exam": [f"e{k}" for k in visits],
            "order": [f"o{k}" for k in np.roll(visits, 1)],
            "label": np.array(CLASSES)[visits % 3],
        }
    )
    study.options["join"] = "exam"


def merge_labels(study):
    study.table.loc[study.table.index[study.patient == 1], "label"] = "MEL"
    study.options["merge_labels"] = True


def single_label(study):
    findings(study, ["bcc|nv", "mel|nv"])
    study.meant = study.meant[study.meant["label"].isin(CLASSES)]
    study.options["single_label"] = True


def skip_missing(study):
    study.pictures[3] = study.pictures[20] = None
    study.meant = study.meant.drop([3, 20])
    study.options["skip_missing"] = True


def add_rows(study, pictures, names, option):
    """One more file for each image, which is meant only under the option."""
    more = study.table.assign(id=names)
    study.table = pd.concat([study.table, more], ignore_index=True)
    study.pictures += list(pictures)
    if option:
        more = more.assign(values=features_of(pictures))
        study.meant = pd.concat([study.meant, more], ignore_index=True)
        study.options[option] = True


def masks(study, option=None):
    # No two are alike, since copies of a picture would be one group.
    bits = study.random.choice(np.arange(1, 2**16 - 1), len(study.codes), replace=False)
    marked = (bits[:, None] >> np.arange(16) & 1).reshape(-1, SIDE, SIDE, 1).repeat(3, 3)
    add_rows(study, (255 * marked).astype(np.uint8), study.table["id"] + "_mask", option)


def scouts(study, option=None):
    study.show(study.draw(grey=True))
    names = study.names()
    add_rows(study, study.draw(grey=True), names, option)

    def write(path, picture, patient):
        kind = ["ORIGINAL", "PRIMARY", "LOCALIZER" if path.stem in names else "AXIAL"]
        tags = {"Modality": "CT", "ImageType": kind, "PatientID": patient}
        dicom_files.write(path, picture[..., 0].copy(), SOPClassUID=CTImageStorage, **tags)

    study.suffix, study.write = ".dcm", write


def frame(study):
    def write(path, picture, patient):
        frames = np.stack([picture[::-1], picture[:, ::-1], picture])
        dicom_files.write(path, frames, "RGB", PatientID=patient)

    study.suffix, study.write, study.options["frame"] = ".dcm", write, 3


def pixel_rules(study):
    """Under rules 1, 16-bit values below 256 stay as they are. Under rules 2 they are stretched."""
    study.show(study.draw(grey=True))
    study.pictures = [picture[..., 0].astype(np.uint16) for picture in study.pictures]
    study.options["pixel_rules"] = 1


def slides(study):
    """Each file has two tiles of tissue, and one that is half glass."""
    second, third = study.draw(), study.draw()
    third[:, : SIDE // 2] = 255
    study.pictures = list(np.concatenate([study.pictures, second, third], axis=2))
    more = study.table.assign(values=features_of(second))
    study.meant = pd.concat([study.meant, more], ignore_index=True)
    study.options |= SLIDE_OPTIONS


@dataclass
class Case:
    """`FORMS` lists the traits of each form."""

    alter: Callable
    option: str | None = None
    needs: str | None = None
    """Without this trait the option means nothing, and must be refused."""
    held_by: str | None = None
    """Without this trait there is no such data."""
    sure_with: str | None = None
    """Without this trait the option may be either obeyed or refused."""

    def study(self, seed):
        study = Study(seed)
        self.alter(study)
        if study.second_table is not None:
            study.shuffled(study.second_table).to_csv("second.csv", index=False)
            study.options["labels"] = "second.csv"
        return study


bind = functools.partial
CASES = {
    "plain": Case(plain),
    "probabilities": Case(probabilities, held_by="outputs"),
    "findings": Case(findings, held_by="cells"),
    "masks": Case(masks, held_by="walked"),
    "scouts": Case(scouts, held_by="walked"),
    "label_column": Case(bind(renamed, column="label", name="biopsy"), "label_column", "columns"),
    "group_column": Case(bind(renamed, column="group", name="owner"), "group_column", "columns"),
    "source_column": Case(source_column, "source_column", "columns"),
    "id_column": Case(id_column, "id_column", "columns"),
    "path_column": Case(path_column, "path_column", "paths"),
    "feature_columns": Case(feature_columns, "feature_columns", "value columns"),
    "content": Case(content, "content", "stored", sure_with="unnamed content"),
    "classes": Case(classes, "classes", held_by="outputs", sure_with="array"),
    "order of classes": Case(order_of_classes, "classes", sure_with="array"),
    "group_by": Case(group_by, "group_by"),
    "labels": Case(labels, "labels"),
    "new labels": Case(new_labels, "labels", held_by="own labels"),
    "join": Case(join, "join", "columns"),
    "merge_labels": Case(merge_labels, "merge_labels"),
    "single_label": Case(single_label, "single_label", held_by="cells"),
    "skip_missing": Case(skip_missing, "skip_missing", "paths"),
    "keep_masks": Case(bind(masks, option="keep_masks"), "keep_masks", "pixels", None, "walked"),
    "keep_scouts": Case(
        bind(scouts, option="keep_scouts"), "keep_scouts", "pixels", None, "walked"
    ),
    "frame": Case(frame, "frame", "pixels"),
    "pixel_rules": Case(pixel_rules, "pixel_rules", "pixels"),
} | {option: Case(slides, option, "pixels") for option in SLIDE_OPTIONS}


# How each form is written. Every table has its rows and its columns shuffled.


@dataclass
class Written:
    X: object
    y: object = None
    beside: dict = field(default_factory=dict)
    """The arguments that this form takes beside X."""


def write_file(study, row, folder):
    line = study.table.iloc[row]
    path = Path(folder, line["id"] + study.suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    if study.pictures[row] is not None:
        study.write(path, study.pictures[row], line["group"])
    return str(path)


def folder(study):
    for row, line in study.table.iterrows():
        write_file(study, row, Path("scans", line.get("label", ""), line["group"]))
    return Written("scans")


def listed(study):
    paths = [write_file(study, row, "files") for row in study.table.index]
    # If another column is meant, `path` names other rows' files.
    return study.table.assign(path=np.roll(paths, 5)).assign(**{study.path_column: paths})


def with_values(study):
    columns = study.columns or [f"f{k}" for k in range(study.values.shape[1])]
    return study.table.join(pd.DataFrame(study.values, columns=columns))


def saved(study, lines, name):
    table = study.shuffled(lines(study))
    (table.to_excel if name.endswith(".xlsx") else table.to_csv)(name, index=False)
    return Written(name)


def in_memory(study, lines):
    return Written(study.shuffled(lines(study)))


def indexed(study):
    return Written(study.shuffled(with_values(study)).set_index("id").rename_axis(None))


def two_tables(study, lines):
    if study.second_table is not None:
        return saved(study, lines, "rows.csv")
    table, key = lines(study), study.options.get("id_column", "id")
    moved = [x for x in ("label", "group", "source", "biopsy", "owner", "clinic") if x in table]
    study.shuffled(table[[key, *moved]]).to_csv("details.csv", index=False)
    own = table.drop(columns=moved + ([] if key == "id" else ["id"]))
    study.shuffled(own).to_csv("rows.csv", index=False)
    return Written("rows.csv", beside={"labels": "details.csv"})


def npz(study):
    order = study.random.permutation(len(study.table))
    table = study.table.iloc[order].rename(columns={"id": "ids", "label": "labels"})
    arrays = {name: column.to_numpy(str) for name, column in table.items()}
    np.savez("rows.npz", **arrays, **{study.stored_as: study.values[order]})
    return Written("rows.npz")


def h5_files(study):
    def write(path, values, _):
        with h5py.File(path, "w") as file:
            file["features"] = values

    present = zip(study.pictures, study.values, strict=True)
    study.pictures = [None if picture is None else values for picture, values in present]
    study.suffix, study.write = ".h5", write
    return saved(study, listed, "rows.csv")


def columns_of(study):
    names = {"ids": "id", "labels": "label", "groups": "group", "sources": "source"}
    return {
        key: study.table[name].to_numpy(str) for key, name in names.items() if name in study.table
    }


def array(study):
    beside = columns_of(study)
    y = beside.pop("labels", None)
    if "group_by" in study.options:
        del beside["groups"]
    if study.content != "features":
        beside["content"] = study.content
    return Written(study.values, y, beside)


def dataset(study):
    return Written(coverset.Dataset.of(study.values, study.stored_as, **columns_of(study)))


def part(study, lines, name):
    """`split` is given the options of the table, and its part those of the files that it lists."""
    whole = saved(study, lines, "rows.csv").X
    kept = {key: study.options.pop(key) for key in PIXEL_OPTIONS if key in study.options}
    shares = {"support": 0.75, "test": 0.25}
    rows = coverset.split(whole, parts=shares, output="parts", **study.options)
    rows = rows[rows["part"] != ""].assign(id=rows["id"].str.extract(f"({NAME})")[0])
    assert set(rows["id"]) == set(study.meant["id"])
    study.meant = study.meant[study.meant["id"].isin(rows["id"][rows["part"] == "support"])]
    study.options = kept | {key: True for key in ["merge_labels"] if key in study.options}
    return Written(f"parts/{name}")


# "cells" hold any text as a label, and "own labels" are those of stored features.
MANIFEST = {"pixels", "paths", "columns", "cells"}
STORED = {"stored", "outputs", "cells"}
TABLE = STORED | {"columns", "value columns", "unnamed content", "own labels"}
FORMS = {
    "folder": (folder, {"pixels", "walked"}),
    "manifest": (bind(saved, lines=listed, name="rows.csv"), MANIFEST),
    "manifest and second table": (bind(two_tables, lines=listed), MANIFEST),
    "manifest in a workbook": (bind(saved, lines=listed, name="rows.xlsx"), MANIFEST),
    "manifest in a DataFrame": (bind(in_memory, lines=listed), MANIFEST),
    "part of a manifest": (bind(part, lines=listed, name="support.csv"), MANIFEST),
    "table": (bind(saved, lines=with_values, name="rows.csv"), TABLE),
    "table and second table": (bind(two_tables, lines=with_values), TABLE),
    "workbook": (bind(saved, lines=with_values, name="rows.xlsx"), TABLE),
    "DataFrame": (bind(in_memory, lines=with_values), TABLE),
    "DataFrame with an index": (indexed, TABLE),
    "part of a table": (bind(part, lines=with_values, name="support.npz"), TABLE),
    "npz": (npz, STORED | {"columns", "own labels"}),
    "h5": (h5_files, {"stored", "paths", "columns", "cells"}),
    "array": (array, STORED | {"array", "unnamed content"}),
    "Dataset": (dataset, STORED | {"own labels"}),
}
