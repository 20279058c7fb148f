"""Writes the workbooks and slides that `make fuzz` damages, with other libraries' writers."""

import datetime
import sys
from pathlib import Path

import pandas as pd
from samples import table
from slide_files import APERIO, HALF_A_MICROMETRE, tissue, write_tiff

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
rows = table(4).iloc[:, :6]
rows["group"] = [datetime.date(2020, 1, 2), True, 17, "two  spaces"]
for extension, engine in (("xlsx", "openpyxl"), ("ods", "odf")):
    rows.to_excel(folder / f"plain.{extension}", engine=engine, index=False)
    with pd.ExcelWriter(folder / f"two-sheets.{extension}", engine) as workbook:
        pd.DataFrame({"note": ["=1+1", "x"]}).to_excel(workbook, sheet_name="notes", index=False)
        rows.to_excel(workbook, sheet_name="rows", index=False, startrow=2, startcol=1)

SLIDES = {
    "deflate": {"levels": 2},
    "jpeg": {"compression": "jpeg"},
    "plain": {"compression": None},
    "planes": {"planarconfig": "separate", "compression": "lzw"},
    "aperio": {"description": APERIO},
}
for name, options in SLIDES.items():
    write_tiff(folder / f"{name}.tif", tissue(side=128), **HALF_A_MICROMETRE, **options)
