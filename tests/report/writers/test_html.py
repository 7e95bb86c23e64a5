"""The report in headless Chromium, with the network blocked."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.conftest import skip_or_fail
from tests.results import HOSTILE, SHAPES, result_of

pytestmark = pytest.mark.slow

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


def ring_of(page, chart):
    ring = page.locator(f"#{chart} .mark-symbol.role-mark path[stroke-width='1.5']")
    ring.scroll_into_view_if_needed()
    box = ring.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_ringed_point_shows_every_curves_value(open_report):
    page = open_report("few segments")
    page.mouse.move(*ring_of(page, "gains"))
    names = ("All rows", "north", "south", "west")
    for name, gain in zip(names, result_of("few segments").summary["gain_at"], strict=True):
        expect(page.locator("#vg-tooltip-element tr", has_text=name)).to_contain_text(f"{gain:.1%}")


def test_a_tap_shows_values_on_a_phone(open_report):
    page = open_report("pooled", width=390, has_touch=True)
    page.touchscreen.tap(*ring_of(page, "gains"))
    expect(page.locator("#gains ~ .readout")).to_contain_text(f"{result_of('pooled').summary['gain_at'][0]:.1%}")


def test_the_keyboard_reaches_the_control_and_the_values(open_report):
    page = open_report("few segments")
    expect(page.locator(f"#gains {MARKS}").first).to_be_attached()
    for stop in ("#segment", "#gains"):
        page.keyboard.press("Tab")
        expect(page.locator(stop)).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#gains ~ .readout")).to_contain_text(f"{result_of('few segments').gains['cum_gain'][1]:.1%}")


def test_one_control_sets_the_curves_labels_and_tables(open_report):
    page = open_report("dozens")
    first_bin = result_of("dozens").gains.filter(region=17).row(0, named=True)
    curves = page.locator("#lift .mark-line.role-mark path")
    expect(curves).to_have_count(2)  # all rows, and random
    page.locator("#segment").select_option(label="17")
    expect(curves).to_have_count(3)
    expect(page.locator("#gains")).to_contain_text(f"17. Top 10%: {first_bin['cum_gain']:.0%}")
    expect(page.locator("table", has_text="Bins: 17").locator("tbody tr").first).to_contain_text(
        f"{first_bin['cum_gain']:.1%}"
    )


def test_segments_can_be_found_and_sorted(open_report):
    page, summary = open_report("dozens"), result_of("dozens").summary.filter(scope="segment")
    table = page.locator("table.sortable").last
    table.get_by_role("button", name="Lift", exact=True).click()
    expect(table.locator("tbody td").first).to_have_text(str(summary.sort("lift_at")["region"][-1]))
    page.locator(".find").fill("17")
    expect(table.locator("tbody tr:visible")).to_have_count(1)


@pytest.mark.parametrize("shape", ["dozens", "models", "check", "inconclusive", "target", "campaign"])
def test_axe_finds_nothing_serious(open_report, shape):
    page = open_report(shape)
    expect(page.locator(MARKS).first).to_be_attached()
    violations = Axe().run(page).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in serious] == []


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


def test_print_and_scriptless_viewers_get_pictures(open_report):
    expect(open_report("pooled", java_script_enabled=False).locator(".still").first).to_be_visible()
    page = open_report("pooled")
    page.emulate_media(media="print")
    expect(page.locator("#gains svg")).to_be_visible()
