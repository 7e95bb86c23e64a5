"""Results in other programs: workbooks, Markdown and notebooks."""

import html
import io
import zipfile

import openpyxl
import pytest

import fastlift
from tests.helpers import cli, scored_rows
from tests.results import HOSTILE, SHAPES, result_of


def workbook_of(result):
    return io.BytesIO(result.rendered(["xlsx"], None)["report.xlsx"])


@pytest.mark.parametrize("shape", SHAPES)
def test_every_kind_of_result_goes_into_every_writer(shape):
    result = result_of(shape)
    headline = repr(result).splitlines()[0]
    assert headline in html.unescape(result.to_html())
    assert headline in result.rendered(["md"], None)["report.md"].decode().replace("\\", "")
    workbook = openpyxl.load_workbook(workbook_of(result), read_only=True)
    assert workbook["Summary"]["A1"].value == headline
    assert len(workbook.sheetnames) > 1


def test_the_workbook_has_numbers_and_native_charts():
    result = result_of("few segments")
    cells = [cell for sheet in openpyxl.load_workbook(workbook_of(result)) for row in sheet for cell in row]
    gains = [cell for cell in cells if cell.value == pytest.approx(result.gains["cum_gain"][0])]
    assert "0.0%" in {cell.number_format for cell in gains}
    assert sum("charts/chart" in name for name in zipfile.ZipFile(workbook_of(result)).namelist()) >= 2


def test_names_stay_text():
    names = ["=1+1", "@SUM(A1)", "https://example.com", "[a](b) | *c* <b>"]
    result = fastlift.run(scored_rows(900, regions=names), by="region")
    cells = [cell for sheet in openpyxl.load_workbook(workbook_of(result)) for row in sheet for cell in row]
    assert set(names) <= {cell.value for cell in cells}
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    page = result.rendered(["md"], None)["report.md"].decode()
    assert not any(text in page for text in ("[a](b)", " | *c*", " <b>"))
    assert not any(name in result_of("hostile picked").to_html() for name in HOSTILE[:2])


def test_markdown_on_stdout_and_other_names(in_tmp, rows):
    rows.write_parquet("rows.parquet")
    printed = cli("run", "rows.parquet", "--names", "loans,defaults", "--format", "markdown", "--report", "md").stdout
    assert printed == (in_tmp / "fastlift-out/report.md").read_text()
    assert "of defaults" in printed
    assert "positives" not in printed.lower()
    cli("report", "fastlift-out", "--names", "people,buyers", "--report", "md")
    assert "of buyers" in (in_tmp / "fastlift-out/report.md").read_text()
    assert "--report xlsx" in cli("run", "rows.parquet", "--out", "table.xlsx", code=2).stderr


def test_a_notebook_shows_pictures_offline():
    page = result_of("pooled")._repr_html_()
    assert page.count('src="data:image/') == 2
    assert "<script" not in page
