"""Runs the tutorial on real blood cells, and remakes the two pictures of its results.

Give it the command, and the path of the report's picture. sets.jpg is written beside that. The
cells are Acevedo et al.'s (2020, CC BY 4.0), listed in ../shared/data/blood/manifest.csv.
"""

import csv
import random
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from browser import Browser
from PIL import Image, ImageDraw, ImageFont

CELLS = Path(__file__).resolve().parents[2] / "shared/data/blood"
LABELLED_PER_CLASS = 38
TUTORIAL = [
    "split labelled/ -o parts/",
    "fit parts/support.csv -o cells.cset",
    "predict cells.cset new/ -o sets.csv",
    "evaluate cells.cset parts/test.csv --report report.html",
]
INK, GREY, BLUE, ORANGE = "#1a1a1a", "#666666", "#0072b2", "#b85200"
COLUMNS, CARD_WIDTH, CARD_HEIGHT, SIDE, MARGIN = 4, 450, 214, 190, 24


def read_table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def draw_cells(folder: Path) -> dict[str, str]:
    """Fills labelled/ and new/ at random, and gives each new image's true label."""
    by_class = defaultdict(list)
    for row in read_table(CELLS / "manifest.csv"):
        by_class[row["label"]].append(CELLS / row["path"])
    chance, truth = random.Random(0), {}
    (folder / "new").mkdir()
    for label, paths in sorted(by_class.items()):
        *labelled, new = chance.sample(sorted(paths), LABELLED_PER_CLASS + 1)
        (folder / "labelled" / label).mkdir(parents=True)
        for path in labelled:
            shutil.copyfile(path, folder / "labelled" / label / path.name)
        shutil.copyfile(new, folder / "new" / new.name)
        truth[new.name] = label
    return truth


def draw_sets(folder: Path, truth: dict[str, str], output: Path) -> None:
    def font(weight: str, size: int) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(f"{sys.prefix}/fonts/Ubuntu-{weight}.ttf", size)

    rows = read_table(folder / "sets.csv")
    height = 2 * MARGIN + CARD_HEIGHT * -(-len(rows) // COLUMNS) + 12
    picture = Image.new("RGB", (MARGIN + COLUMNS * CARD_WIDTH, height), "white")
    pen = ImageDraw.Draw(picture)
    for k, row in enumerate(rows):
        x, y = MARGIN + k % COLUMNS * CARD_WIDTH, MARGIN + k // COLUMNS * CARD_HEIGHT
        picture.paste(Image.open(folder / "new" / row["id"]).resize((SIDE, SIDE)), (x, y))
        x += SIDE + 14
        heading = ("To review", ORANGE) if row["decision"] == "review" else ("Answered", BLUE)
        pen.text((x, y), heading[0], heading[1], font("B", 25))
        y += 42
        for label in row["set"].split("|"):
            words = label.replace("_", "\n  ")
            pen.text((x, y), words, INK, font("B" if label == truth[row["id"]] else "R", 27))
            y += 30 * len(words.splitlines()) + 8
    key = "Beside each cell is its prediction set. The true label, which coverset was not told, is"
    pen.text((MARGIN, height - 44), f"{key} in bold.", GREY, font("R", 25))
    picture.save(output, quality=88, subsampling=0)


def photograph_first_page(report: Path, output: Path) -> None:
    with Browser() as browser:
        browser.open(str(report), width=1010)
        bottom = "return document.querySelector('.front').getBoundingClientRect().bottom"
        browser.open(str(report), width=1010, height=int(browser.run(bottom)) + 14)
        browser.run("document.documentElement.style.overflow = 'hidden'")
        browser.driver.save_screenshot(str(output))


if __name__ == "__main__":
    coverset, report_picture = (Path(word).resolve() for word in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        labels = draw_cells(scratch)
        for command in TUTORIAL:
            print(f"\n$ coverset {command}", flush=True)
            subprocess.check_call([coverset, *command.split()], cwd=scratch)
        print((scratch / "sets.csv").read_text())
        draw_sets(scratch, labels, report_picture.with_name("sets.jpg"))
        photograph_first_page(scratch / "report.html", report_picture)
