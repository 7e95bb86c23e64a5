import json

import altair as alt
import polars as pl
import pytest
import vl_convert

import fastlift
from fastlift import FastliftError
from fastlift.report.writers.fonts import font_warning
from tests.helpers import scored_rows
from tests.results import HOSTILE, SHAPES, result_of

VEGA_LITE_5 = max(version for version in vl_convert.get_vegalite_versions() if version.startswith("5.2"))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_specs_are_valid_small_and_self_contained(shape):
    for content in result_of(shape).rendered(["vl.json"], None).values():
        spec = json.loads(content, parse_constant=pytest.fail)
        assert len(content) < 1_000_000
        assert b"<" not in content
        assert b'"url"' not in content
        assert "/vega-lite/v6" in spec["$schema"]
        alt.LayerChart.validate(spec)
        assert "role-mark" in vl_convert.vegalite_to_svg(spec, vl_version=VEGA_LITE_5, allowed_base_urls=[])


def test_each_saved_chart_is_also_a_method():
    seen = set()
    for result in map(result_of, ("pooled", "check", "target", "campaign")):
        for file_name, content in result.rendered(["vl.json"], None).items():
            name = file_name.removesuffix(".vl.json")
            seen.add(name)
            assert getattr(result, f"{name}_chart")().to_dict()["title"] == json.loads(content)["title"]
    assert seen == {name.removesuffix("_chart") for name in dir(result) if name.endswith("_chart") and name[0] != "_"}


@pytest.mark.parametrize("shape", ["few segments", "dozens", "models"])
def test_charts_compose_and_keep_their_look(shape):
    result = result_of(shape)
    both = (result.gains_chart() | result.lift_chart()) & result.bins_chart()
    picture = vl_convert.vegalite_to_svg(both.to_dict())
    assert all(text in picture for text in ("Cumulative gains", "Cumulative lift", "#0072B2"))


def test_the_lift_band_stays_within_reach():
    result = fastlift.run(score=range(114), label=[row % 3 > 0 or row > 100 for row in range(114)], bins=114)
    spec = json.loads(result.rendered(["vl.json"], None)["lift.vl.json"])
    highs = [datum["high"] for datum in spec["data"]["values"]]
    assert max(highs) == pytest.approx(1 / result.summary["base_rate"][0], abs=1e-3)


def test_a_chart_without_data_names_the_option():
    with pytest.raises(FastliftError, match="needs --cost or --value"):
        result_of("few segments").profit_chart()


def test_thousands_of_segments_say_how_many_are_shown():
    assert "Showing 60 of 3,000 segments" in result_of("thousands").segments_chart().to_json()


def test_a_notebook_shows_names_as_text():
    page = result_of("hostile picked")._repr_html_()
    assert "&lt;/script&gt;" in page
    assert not any(name in page for name in HOSTILE[:2])


def test_a_missing_font_is_reported():
    assert font_warning(["Ωмега"]) is None
    assert "Install the Noto fonts" in font_warning(["\U00050000"])


def saved_charts(result, folder):
    result.save(folder)
    return {spec.name.removesuffix(".vl.json") for spec in folder.glob("*.vl.json")}


@pytest.mark.parametrize("is_randomized", [True, False])
def test_only_a_randomized_campaign_has_charts_of_its_effect(tmp_path, is_randomized):
    chance = 0.5 if is_randomized else 2 * pl.col("score")
    rows = scored_rows(4000).with_columns(mailed=pl.col("id") % 10 < 10 * chance)
    result = fastlift.run(rows, treatment="mailed", by="region", cost=1, value=90)
    of_effect = {"profit", "incremental", "uplift", "segments"}
    assert saved_charts(result, tmp_path) & of_effect == (of_effect if is_randomized else set())


@pytest.mark.parametrize(("scale", "is_drawn"), [(1, True), (100, False)])
def test_a_check_draws_calibration_only_while_the_score_is_a_probability(tmp_path, scale, is_drawn):
    baseline = fastlift.run(scored_rows(4000), calibration=True)
    today = scored_rows(4000, 1).with_columns(pl.col("score") * scale)
    assert ("calibration" in saved_charts(fastlift.check(today, baseline=baseline), tmp_path)) == is_drawn


def test_a_chart_that_would_be_blank_is_refused_with_the_cause():
    rows = scored_rows(4000).with_columns(mailed=pl.col("id") % 10 < 20 * pl.col("score"))
    with pytest.raises(FastliftError, match="The uplift chart needs treated and control rows that were chosen at"):
        fastlift.run(rows, treatment="mailed").uplift_chart()


@pytest.mark.parametrize("is_even", [True, False])
def test_a_chart_says_so_if_only_the_segments_were_randomized(is_even):
    share = 5 if is_even else pl.when(region="north").then(2).otherwise(8)
    rows = scored_rows(4000).with_columns(mailed=pl.col("id") % 10 < share)
    result = fastlift.run(rows, treatment="mailed", by="region", cost=1, value=90)
    for chart in (result.uplift_chart(), result.incremental_chart(), result.profit_chart()):
        assert ("All rows together were not treated at random" in chart.to_json()) != is_even


def test_the_segments_shares_of_the_bins_are_drawn_even_without_an_effect(tmp_path):
    rows = scored_rows(4000).with_columns(mailed=pl.col("id") % 10 < 20 * pl.col("score"))
    result = fastlift.run(rows, treatment="mailed", by="region", rank="overall")
    assert saved_charts(result, tmp_path) & {"uplift", "segments"} == {"segments"}
