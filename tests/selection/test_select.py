"""Which rows `select` takes, how it writes them, and which files it refuses to write."""

import csv
import math
import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastlift
from fastlift import FastliftError
from tests.helpers import cli, scored_rows
from tests.properties.cases import SEEDS, random_case, tiny_limits


def by_a_full_sort(frame, options, percent):
    """The score and rank of each row to select, down to the options' cut-off or else to `percent`."""
    is_low = options["score"].endswith(":low")
    cutoff = options.get("cutoff")
    scored = frame.drop_nulls("a").sort("g", nulls_last=True)
    is_per_segment = options["by"] and "rank" not in options
    groups = scored.partition_by("g") if is_per_segment else [scored]

    expected = []
    for group in groups:
        scores = sorted(group["a"], reverse=not is_low)
        if cutoff is None:
            count = len(scores) * percent // 100
        elif is_low:
            count = sum(score <= cutoff for score in scores)
        else:
            count = sum(score >= cutoff for score in scores)
        while options.get("ties") == "keep" and 0 < count < len(scores) and scores[count] == scores[count - 1]:
            count += 1
        expected += [(score, rank) for rank, score in enumerate(scores[:count], 1)]
    return expected


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_equals_a_full_sort_in_any_row_order(seed, set_limits, tmp_path):
    frame, run_options = random_case(seed)
    rng = random.Random(seed)
    cutoff = rng.choice([None, None, 0.5, 320])
    percent = rng.choice([7, 29, 50, 100])
    options = {name: run_options[name] for name in ("by", "rank", "ties") if name in run_options}
    options["score"] = run_options["score"][0]
    if cutoff is None:
        options["top"] = f"{percent}%"
    else:
        options["cutoff"] = cutoff
    selected = fastlift.select(frame, **options)
    assert selected.select("a", "rank").rows() == by_a_full_sort(frame, options, percent)

    set_limits(**tiny_limits(seed), SELECT_BYTES=rng.choice([400, 3000]))
    frame.sample(fraction=1, shuffle=True, seed=seed).write_parquet(tmp_path / "rows.parquet", row_group_size=13)
    assert_frame_equal(fastlift.select(tmp_path / "rows.parquet", **options), selected)


def test_columns_rank_and_bin(rows):
    selected = fastlift.select(rows.drop("label"), top="130rows", columns="id,REGION")
    assert selected.columns == ["id", "region", "rank", "bin"]
    assert selected["id"].to_list() == rows.sort("score", descending=True)["id"][:130].to_list()
    assert selected["bin"].to_list() == [math.ceil(rank / 60) for rank in range(1, 131)]
    assert fastlift.select(selected, score="rank:low", top="1rows").columns[-2:] == ["fastlift_rank", "fastlift_bin"]


@pytest.mark.parametrize(("columns", "id_column"), [(["id"], None), (["id"], "id"), ([], None)])
def test_a_tie_favours_no_label_and_no_id(columns, id_column):
    rows = pl.DataFrame({"id": range(10_000), "score": 0.5, "label": [1] * 5000 + [0] * 5000})
    selected = fastlift.select(rows.select(*columns, "score", "label"), top="10%", id=id_column)
    assert selected["label"].mean() == pytest.approx(0.5, abs=0.05)


def test_a_saved_cutoff_applies_to_new_rows(rows):
    baseline = fastlift.run(rows, by="region")
    today = scored_rows(900, seed=1).drop("label")
    cutoffs = baseline.gains.filter(scope="segment", bin=2).select("region", "score_min")
    expected = today.join(cutoffs, on="region").filter(pl.col("score") >= pl.col("score_min"))
    selected = fastlift.select(today, cutoffs_from=baseline, top="20%", by="region")
    assert sorted(selected["id"]) == sorted(expected["id"])
    with pytest.raises(FastliftError, match="no cut-off at 15%"):
        fastlift.select(today, cutoffs_from=baseline, top="15%")


def test_formulas_stay_text_in_csv(in_tmp):
    risky = ["=1+1", "@SUM(A1)", "-2+3+cmd|x", "+A1", "\t=1", " =1"]
    safe = ["-5", "-1.5e-3", "+44 20 7946 0958", "+1 (555) 010-9999", "007", "a=b"]
    pl.DataFrame({"=name": risky + safe, "score": range(0, -12, -1)}).write_parquet("rows.parquet")
    done = cli("select", "rows.parquet", "--top", "100%", "--out", "top.csv")
    assert done.stdout == "Wrote 12 rows of 12 (100%) to top.csv\n"
    with open("top.csv", newline="") as file:
        names, scores, *_ = zip(*csv.reader(file), strict=True)
    assert list(names) == ["'=name", *(f"'{text}" for text in risky), *safe]
    assert scores[-1] == "-11"


def test_text_is_copied_as_written_and_typed_only_without_loss(in_tmp):
    (in_tmp / "rows.csv").write_text("zip,age,score\n007,41,0.90\n120,7,0.10\n")
    fastlift.select("rows.csv", top="100%", out="top.csv")
    assert (in_tmp / "top.csv").read_text().splitlines()[1] == "007,41,0.90,1,5"
    fastlift.select("rows.csv", top="100%", out="top.parquet")
    assert pl.read_parquet("top.parquet").row(0) == ("007", 41, 0.9, 1, 5)


def test_nothing_selected_still_writes_the_header(rows, in_tmp):
    written = fastlift.select(rows, cutoff=2, out="top.parquet")
    assert pl.read_parquet("top.parquet").shape == (0, 6)
    assert "No row is selected" in written.notes[0]


@pytest.mark.parametrize("out", ["data/rows.parquet", "link.parquet", "data/top.parquet"])
def test_never_writes_into_its_input(rows, in_tmp, out):
    rows.write_parquet("data/rows.parquet", mkdir=True)
    (in_tmp / "link.parquet").symlink_to("data/rows.parquet")
    with pytest.raises(FastliftError, match=r"is an input|lies in the source"):
        fastlift.select("data", top="10%", out=out)
    assert_frame_equal(pl.read_parquet("data"), rows)


def test_a_failed_write_keeps_the_earlier_file(rows, in_tmp, monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    (in_tmp / "top.csv").write_text("earlier")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        fastlift.select(rows, top="10%", out="top.csv")
    assert {path.name: path.read_text() for path in in_tmp.iterdir()} == {"top.csv": "earlier"}


@pytest.mark.parametrize("codes", [("12E3", "7E10"), ("250.10", "250.1"), ("1.200", "950")])
def test_codes_that_look_like_numbers_stay_text(in_tmp, codes):
    (in_tmp / "rows.csv").write_text("code,price,score\n{},12.50,0.9\n{},7.25,0.1\n".format(*codes))
    assert fastlift.select("rows.csv", top="100%").select("code", "price").rows() == [
        (codes[0], 12.5),
        (codes[1], 7.25),
    ]


def test_never_writes_over_what_a_lazy_frame_reads(rows, in_tmp):
    rows.write_csv("rows.csv")
    with pytest.raises(FastliftError, match="may be reading it"):
        fastlift.select(pl.scan_csv("rows.csv"), top="1%", out="rows.csv")


def test_a_baseline_of_several_models_needs_a_score(rows):
    with pytest.raises(FastliftError, match='--score one of: "id", "score"'):
        fastlift.select(rows, top="10%", cutoffs_from=fastlift.run(rows, score=["id", "score"]))


@pytest.mark.parametrize(
    "nested",
    [
        lambda values: values,
        pl.concat_list,
        lambda values: pl.concat_list(values).list.to_array(1),
        lambda values: pl.struct(tags=pl.concat_list(values)),
    ],
)
def test_ties_fall_alike_however_categories_are_numbered(nested):
    def chosen(ids):
        names = pl.col("id").cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
        rows = pl.DataFrame({"id": ids, "score": 0.5}).with_columns(tags=nested(names))
        return fastlift.select(rows, top="10%")["id"].to_list()

    assert chosen(range(200)) == chosen(range(199, -1, -1))


def test_a_formula_among_named_categories_stays_text(tmp_path):
    dtypes = {"text": pl.String, "named": pl.Categorical(pl.Categories("notes", physical=pl.UInt8))}
    for name, dtype in dtypes.items():
        rows = pl.DataFrame({"score": [0.9, 0.1], "note": pl.Series(["=1+1", "x"], dtype=dtype)})
        fastlift.select(rows, top="50%", out=tmp_path / f"{name}.csv")
    assert (tmp_path / "named.csv").read_text() == (tmp_path / "text.csv").read_text()
    assert "'=1+1" in (tmp_path / "named.csv").read_text()


def test_a_baseline_of_classes_has_no_one_cutoff(rows):
    baseline = fastlift.run(rows.with_columns(p0="score", p1="score"), score="p{class}", classes="0,1")
    with pytest.raises(FastliftError, match="a cut-off per class"):
        fastlift.select(rows, top="10%", cutoffs_from=baseline)


def test_the_notes_of_a_selection(rows, tmp_path):
    def notes(rows, **options):
        return fastlift.select(rows, out=tmp_path / "top.csv", **options).notes

    saved = {"top": "10%", "cutoffs_from": fastlift.run(rows, by="region")}
    assert notes(rows, by="region", **saved) == []
    assert notes(rows, **saved) == ["The baseline's pooled cut-off is applied. For each segment's own, add by=."]
    assert notes(rows.with_columns(region=pl.lit("east")), by="region", **saved) == [
        'The baseline\'s pooled cut-off stands in for 1 segment: "east".'
    ]
    assert notes(rows, cutoff=2)[0].startswith("No row is selected")
