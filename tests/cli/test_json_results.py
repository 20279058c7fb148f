"""A .json of results is, byte for byte, what Python's own writer makes of the .npz's values."""

import json
from pathlib import Path

import numpy as np
from command_line import run
from samples import arrays, save

ODD = ['a"b', "c\\d", "é\u2028", "e\tf\x01g", "h\x7f", "😀", "plain"]


def test_names_and_numbers_are_written_as_python_writes_them():
    classes = np.array(ODD[:3])
    run("fit", save("s.npz", classes=classes), "--solver", "ss-text", "-o", "model.cset")
    features = arrays(700, 1)["features"] ** 5  # So that some probabilities are 1, and some tiny.
    np.savez("new.npz", features=features, ids=[f"{ODD[i % 7]}{i}" for i in range(700)])
    for name in ("out.json", "out.npz"):
        run("predict", "model.cset", "new.npz", "-o", name)
    stored = dict(np.load("out.npz"))
    lines = Path("out.json").read_text().split("\n")[1:-2]
    assert len(lines) == 700
    for i, line in enumerate(lines):
        listed = json.loads(line.rstrip(","))["set"]  # The .npz does not have their order.
        row = {
            "id": stored["ids"][i],
            "prediction": classes[stored["prediction"][i]],
            "set": sorted(classes[stored["sets"][i]], key=listed.index),
            "size": int(stored["sets"][i].sum()),
            "flags": [flag for flag in stored["flags"][i].split("|") if flag],
        }
        for name in ("p_values", "probabilities", "familiarity", "decision"):
            row[name] = stored[name][i].tolist()
        assert line.rstrip(",") == json.dumps(row, ensure_ascii=False, separators=(",", ":"))
    assert any("e-" in line for line in lines)
    assert any("1.0," in line for line in lines)
