"""Workbooks and packed tables give what the plain table gives."""

import gzip
import json
import resource
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command_line import IS_SANITIZED, refused, run
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from samples import p_values, table

ROWS = table(30)
WIDE = ROWS.join(
    pd.DataFrame(np.random.default_rng(0).random((30, 760))).rename(columns=lambda c: f"f{c + 20}")
)


def assert_as_csv(name, rows=ROWS):
    rows.to_csv("plain.csv", index=False)
    run("fit", "plain.csv", "-o", "plain.cset")
    said = run("fit", name, "-o", "m.cset").stderr
    assert json.loads(run("inspect", "m.cset", "--json").stdout)["groups"] == 15
    np.testing.assert_array_equal(p_values("m.cset", name), p_values("plain.cset", "plain.csv"))
    return said


def rewrite(name, change):
    with zipfile.ZipFile(name) as file:
        members = {member: file.read(member) for member in file.namelist()}
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as file:
        for member, content in members.items():
            file.writestr(member, change(member, content))


def capped():
    if IS_SANITIZED:  # ASan reserves terabytes, and is slow.
        return
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def test_gzip():
    ROWS.to_csv("t.tsv.gz", sep="\t", index=False)
    assert_as_csv("t.tsv.gz")
    Path("cut.csv.gz").write_bytes(Path("t.tsv.gz").read_bytes()[:-200])
    refused("fit", "cut.csv.gz", "-o", "x.cset", saying=["cut.csv.gz", "truncated"])
    Path("bomb.csv.gz").write_bytes(gzip.compress(bytes(2**25), 9) * 400)
    refused("fit", "bomb.csv.gz", "-o", "x.cset", saying=["limit"], preexec_fn=capped)


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_a_sheet_with_a_title_a_margin_and_merged_patients(name):
    rows = WIDE if name == "t.xlsx" else ROWS
    with pd.ExcelWriter(name) as book:
        pd.DataFrame({"Notes": ["Made on Monday"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame([["Study 12; all, rows"]]).to_excel(
            book, sheet_name="Data", index=False, header=False, startcol=1
        )
        rows.set_index(["group", "id"]).to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    assert 'its sheet "Data" is read, and not "About"' in assert_as_csv(name, rows)


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_several_sheets_are_named_and_errors_have_the_sheets_row(name):
    with pd.ExcelWriter(name) as book:
        for sheet in "North", "South":
            ROWS.to_excel(book, sheet_name=sheet, index=False)
    refused("fit", name, "-o", "x.cset", saying=['"North", "South"'])
    ROWS.assign(f3=ROWS["f3"].where(ROWS.index != 4)).to_excel(name, index=False, startrow=3)
    refused("fit", name, "-o", "x.cset", saying=[f"{name}, row 9", "`f3` is empty"])


def test_formatted_text_formulas_and_hidden_sheets():
    ROWS.to_excel("t.xlsx", index=False)
    book = openpyxl.load_workbook("t.xlsx")
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.active["B2"] = CellRichText("b", TextBlock(InlineFont(b=True), "cc"))
    book.active["C3"] = "=C2"
    book.save("t.xlsx")
    refused("fit", "t.xlsx", "-o", "x.cset", saying=["formula in C3", "no saved result"])

    def with_result(_, content):
        for empty in b"<v></v>", b"<v/>", b"<v />":
            content = content.replace(b'"C3"><f>C2</f>' + empty, b'"C3" t="str"><f>C2</f><v>p0</v>')
        return content

    rewrite("t.xlsx", with_result)
    assert_as_csv("t.xlsx")


def test_a_small_workbook_cannot_unpack_without_end():
    ROWS.to_excel("t.ods", index=False)
    repeated = b'<table:table-row table:number-rows-repeated="900000000"'
    rewrite("t.ods", lambda _, content: content.replace(b"<table:table-row", repeated, 1))
    ROWS.to_excel("t.xlsx", index=False)
    rewrite("t.xlsx", lambda _, content: content.replace(b'r="A2"', b'r="A999999999999"'))
    ROWS.to_excel("nodes.xlsx", index=False)
    nodes = b"<sheetData>" + b"<a/>" * 30_000_000
    rewrite("nodes.xlsx", lambda _, content: content.replace(b"<sheetData>", nodes))
    for name in "t.ods", "t.xlsx", "nodes.xlsx":
        refused("fit", name, "-o", "x.cset", saying=[name, "limit"], preexec_fn=capped)


def test_other_workbooks_say_what_to_do():
    for name, advice in ("old.xls", "save it as .xlsx"), ("locked.xlsx", "without a password"):
        Path(name).write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
        refused("fit", name, "-o", "x.cset", saying=[advice])


def replace_once(name, old, new):
    """In the first place of the whole workbook that has it."""
    left = [new]
    rewrite(name, lambda _, x: x.replace(old, left.pop(), 1) if left and old in x else x)
    assert not left


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_numbers_have_the_digits_that_were_typed(name):
    rows = ROWS.assign(
        label=[3.3, 0.07, 0.3] * 10, group=[10**17 + i // 2 for i in range(30)]
    ).astype({f"f{k}": float for k in range(20)})
    rows.assign(group=np.arange(30) // 2 + 7000).to_excel(name, index=False)
    form = b"<v>%s</v>" if name == "t.xlsx" else b'office:value="%s"'
    stored = {b"3.3": b"3.2999999999999998", b"0.3": b"0.30000000000000004"}
    stored[b"0.07"] = b"7.0000000000000007E-2"
    rewrite(name, lambda _, x: x.replace(b"0.07000000000000001", b"0.07"))
    for typed, long in stored.items():
        replace_once(name, form % typed, form % long)
    for i in range(30):
        replace_once(name, form % b"%d" % (7000 + i // 2), form % b"%d" % rows["group"][i])
    assert_as_csv(name, rows)


def test_escaped_line_ends_and_names_that_only_look_escaped():
    ids = [f"tile_x{i:04}_y0512" for i in range(29)]
    rows = ROWS.assign(id=[*ids, "a_x000D_"])
    labels = [label + "_x000D_\n" * (i % 2) for i, label in enumerate(ROWS["label"])]
    rows.assign(label=labels, id=[*ids, "a_x005F_x000D_"]).to_excel("t.xlsx", index=False)
    assert_as_csv("t.xlsx", rows)
    run("predict", "m.cset", "t.xlsx", "-o", "own.npz")
    assert list(np.load("own.npz")["ids"]) == list(rows["id"])


def write_with_error(name, column, error):
    """openpyxl makes such text an error cell. OpenOffice gives one the value 0."""
    rows = ROWS.assign(notes="seen")
    rows.loc[4, column] = error
    if name == "t.csv":
        rows.to_csv(name, index=False)
    else:
        rows.to_excel(name, index=False)
    if name == "t.ods":
        plain = b'office:value-type="string" office:string-value="%s"' % error.encode()
        failed = b'table:formula="of:=[.Z1]" office:value-type="float" office:value="0"'
        replace_once(name, plain, failed)


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods", "t.csv"])
def test_an_error_cell_is_never_a_class_or_a_patient(name):
    for column, error in ("label", "#REF!"), ("group", "#DIV/0!"):
        write_with_error(name, column, error)
        refused("fit", name, "-o", "x.cset", saying=[f"{name}, row 6", f"`{column}` is {error}"])
    write_with_error(name, "notes", "#NAME?")
    assert_as_csv(name)


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_a_lookup_that_found_nothing_is_blank(name):
    write_with_error(name, "id", "#N/A")
    ROWS.assign(id=ROWS["id"].where(ROWS.index != 4)).to_csv("blank.csv", index=False)
    ROWS.to_csv("plain.csv", index=False)
    run("fit", "plain.csv", "-o", "m.cset")
    assert run("predict", "m.cset", name).stdout == run("predict", "m.cset", "blank.csv").stdout


def test_a_stray_cell_in_the_far_corner_is_named_at_once():
    WIDE.to_excel("t.xlsx", index=False)
    stray = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    replace_once("t.xlsx", b"</sheetData>", stray)
    refused("fit", "t.xlsx", "-o", "x.cset", saying=["row 1048576", "empty"], preexec_fn=capped)
