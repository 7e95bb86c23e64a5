"""The report in headless Chromium, with the network blocked."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import skip_or_fail
from tests.results import HOSTILE, SHAPES, result_of

MARKS = ".role-mark > *"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        skip_or_fail("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    problems, pages = [], []

    def open_report(shape, width=1200, **settings):
        result_of(shape).save(tmp_path, report="html", title=HOSTILE[0])
        pages.append(page := browser.new_page(offline=True, viewport={"width": width, "height": 900}, **settings))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not problems


@pytest.mark.parametrize("shape", SHAPES)
def test_every_chart_draws_and_fits_a_phone(open_report, tmp_path, shape):
    page = open_report(shape, width=390)
    for spec in tmp_path.glob("*.vl.json"):
        expect(page.locator(f"#{spec.name.removesuffix('.vl.json')} {MARKS}").first).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_tooltip_shows_the_tables_value(open_report):
    page = open_report("pooled")
    page.locator("#gains .mark-symbol.role-mark").last.locator("path").nth(3).hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(f"{result_of('pooled').gains['cum_gain'][2]:.1%}")


def test_the_picker_adds_a_segments_curve(open_report):
    page = open_report("dozens")
    curves = page.locator("#lift .mark-line.role-mark path")
    expect(curves).to_have_count(2)  # all rows, and random
    page.locator("#lift select").select_option(label="17")
    expect(curves).to_have_count(3)
    assert page.locator("#lift [aria-label*='Curve: 17;']").count() == 10


def test_the_legend_highlights(open_report):
    page = open_report("few segments")
    page.locator("#gains .role-legend-label", has_text="south").click(force=True)
    expect(page.locator("#gains .mark-line.role-mark path[opacity='1']")).to_have_count(1)


@pytest.mark.parametrize("shape", ["hostile overlaid", "hostile picked"])
def test_hostile_names_stay_text(open_report, shape):
    page = open_report(shape)
    dots = page.locator("#segments .mark-symbol.role-mark path")
    expect(dots.first).to_be_attached()
    for dot in dots.all():
        dot.hover(force=True)
    assert page.evaluate("window.ran") is None
    assert page.title() == HOSTILE[0]
    cells = page.locator("td.text").all_text_contents()
    assert {*HOSTILE[:3], "[red]\\x1b[2J", "北京", "__proto__"} <= set(cells)
    expect(page.locator("#segments")).to_contain_text("北京")


def test_print_and_scriptless_viewers_get_still_pictures(open_report):
    expect(open_report("pooled", java_script_enabled=False).locator(".still").first).to_be_visible()
    page = open_report("pooled")
    expect(page.locator(".still").first).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator(".still").first).to_be_visible()
