"""Inputs that could be misread without a word. Each gives the right result, or a message whose hint works."""

import json
import multiprocessing
import re
import shlex
import sqlite3
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastlift
from fastlift import FastliftError
from tests.helpers import FASTLIFT, assert_same, cli, pooled, scored_rows

pytestmark = pytest.mark.usefixtures("in_tmp")
PAIRS = list(
    zip([0.93, 0.81, 0.72, 0.66, 0.58, 0.41, 0.33, 0.27, 0.14, 0.02], [1, 1, 0, 0, 1, 0, 1, 0, 0, 0], strict=True)
)
SCORES, LABELS = map(list, zip(*PAIRS, strict=True))


def written(header, line, *more, name="rows.csv"):
    lines = [line.format(s=s, y=y, n=n, other=round(1 - s, 2)) for n, (s, y) in enumerate(PAIRS, 1)]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join([*filter(None, [header]), *lines, *more, ""]))
    return name


def is_the_answer(*source, **options):
    row = pooled(fastlift.run(*source, at="20%", **options))
    return (row["rows"], row["positives"], row["lift_at"]) == (10, 4, 2.5)


def refusal(*source, **options):
    with pytest.raises(FastliftError) as raised:
        fastlift.run(*source, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("header", "line", "options"),
    [
        ("score,label,,", "{s},{y},x,z", {}),
        ("label,p", '{y},"[{other},{s}]"', {"score": "p[1]"}),
        ("score\tlabel", "{s}\t{y}", {}),
        ("label,score,rank,bin", "{y},{s},{n},1", {}),
    ],
)
def test_text_that_is_read(header, line, options):
    assert is_the_answer(written(header, line), **options)


@pytest.mark.parametrize(
    ("header", "line", "cause", "remedy"),
    [
        ("", "{y},{s}", "--header", {"header": "label,score"}),
        ('"score" "label"', "{s} {y}", '--separator " "', {"separator": " "}),
        ("Churn,Label,Score", "{y},{n},{s}", "--label", {"label": "Churn", "score": "Score"}),
    ],
)
def test_text_that_needs_a_flag(header, line, cause, remedy):
    assert cause in refusal(name := written(header, line))
    assert is_the_answer(name, **remedy)


def test_text_that_is_refused():
    assert "row names" in refusal(written("score\tlabel", '"{n}"\t{s}\t{y}'))
    assert "occurs twice" in refusal(written("risk,label,risk", "{s},{y},{other}"), score="risk")
    assert "--drift-only" in refusal(written("id,score", "{n},{s}"))
    assert re.search("Line 12.*--short-rows pad", refusal(written("id,label,score,age", "{n},{y},{s},30", "11,0,55")))
    with pytest.raises(FastliftError, match="total"):
        fastlift.select(written("id,score", "{n},{s}", f"Total,{sum(SCORES):.2f}"), top="25%")


@pytest.mark.parametrize("blank", ["?", "#N/A", "#DIV/0!", "#VALUE!"])
def test_a_placeholder_is_not_a_negative(blank):
    assert is_the_answer(written("score,label", "{s},{y}", f"0.99,{blank}"), positive=1)


def test_probabilities_listed_by_class():
    line = '{{"label": {y}, "p": [{{"label": "1", "score": {s}}}, {{"label": "0", "score": {other}}}]}}'
    assert is_the_answer(written("", line, name="rows.jsonl"), score="p")


def test_what_lies_beside_the_parts_is_no_part():
    written("score,label", "{s},{y}", name="query/rows.csv")
    Path("query/rows.csv.metadata").write_bytes(b"\n\x1b2025")
    Path("query/query-manifest.csv").write_text("s3://bucket/query/rows.csv\n")
    assert is_the_answer("query")


def test_parts_of_both_precisions_meet_a_cutoff_alike():
    Path("parts").mkdir()
    for dtype in (pl.Float32, pl.Float64):
        pl.DataFrame({"score": pl.Series([0.9, 0.7, 0.1], dtype=dtype)}).write_parquet(f"parts/{dtype}.parquet")
    assert fastlift.select("parts", cutoff=0.7).height == 4


def test_special_codes_are_noted_and_the_hint_works():
    pl.DataFrame({"points": [*range(400, 500, 10), 9002, 9003], "label": [*LABELS[::-1], 0, 0]}).write_csv("rows.csv")
    hint = re.search(r"9002 and 9003.*(--where .*)\.", cli("run", "rows.csv", "--score", "points").stderr)[1]
    cli("run", "rows.csv", "--score", "points", *shlex.split(hint))
    assert pooled(fastlift.load("fastlift-out"))["rows"] == 10


def test_a_hint_picks_nothing_for_the_user():
    vectors = {"score": [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1], [0.1, 0.8, 0.1]], "label": [2, 0, 1]}
    assert all(f"score[{place}]" in refusal(vectors, positive=2) for place in range(3))
    assert "560%" not in refusal(scored_rows(20), at=560)


def test_series_are_aligned_by_their_index():
    label, score = pd.Series(LABELS), pd.Series(SCORES).sample(frac=1, random_state=0)
    assert is_the_answer({"label": label, "score": score})
    assert is_the_answer(label=label, score=score)
    with pytest.raises(FastliftError, match="different indexes"):
        fastlift.lift_score(label, score)


def test_formats_that_are_not_read_are_named():
    sqlite3.connect("rows.db").execute("create table t(score)").connection.close()
    Path("rows.arff").write_text("@relation r\n@attribute score numeric\n@data\n0.5\n")
    Path("rows.duckdb").write_bytes(b"\0" * 8 + b"DUCK" + b"\0" * 99)
    Path("rows.sas7bdat").write_bytes(b"\0" * 12 + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011"))
    for ending, name in {"db": "SQLite", "arff": "ARFF", "duckdb": "DuckDB", "sas7bdat": "SAS"}.items():
        assert name in (message := refusal(f"rows.{ending}"))
        assert "encoding" not in message


def test_unused_columns_neither_stop_a_run_nor_change():
    far = pa.array([datetime(9999, 12, 31)] * 10, pa.timestamp("us"))
    pq.write_table(
        pa.table({"score": SCORES, "label": LABELS, "at": far}), "old.parquet", use_deprecated_int96_timestamps=True
    )
    assert fastlift.select("old.parquet", top="10%")["at"][0].year == 9999
    offset = pa.array(range(10), pa.timestamp("us", "+05:30"))
    pq.write_table(table := pa.table({"score": SCORES, "label": LABELS, "at": offset}), "india.parquet")
    assert is_the_answer("india.parquet")
    assert is_the_answer(table)


def test_days_fall_in_one_time_zone():
    late = pl.Series([datetime(2025, 1, 1, 23, tzinfo=UTC)] * 10).dt.convert_time_zone("Asia/Tokyo")
    rows = pl.DataFrame({"score": SCORES, "label": LABELS, "when": late})
    days = [fastlift.run(rows, by="when:day", time_zone=zone).summary["when"][1].day for zone in (None, "Asia/Tokyo")]
    assert days == [1, 2]


def test_rare_labels_stay_out_of_the_saved_results():
    labels = ["bad"] * 20 + ["good"] * 20 + ["called Jo on 555 0100"]
    fastlift.run(label=labels, score=range(41), positive="bad").save("out", report="html,md")
    assert "good" in Path("out/run.json").read_text()
    assert not any(b"555 0100" in path.read_bytes() for path in Path("out").iterdir())


@pytest.mark.slow
def test_thousands_of_text_files_need_few_handles():
    Path("parts").mkdir()
    for number in range(3000):
        Path(f"parts/{number}.csv").write_text(f"score,label\n0.{number},{number % 2}\n")
    command = f"ulimit -n 256 && {shlex.join(FASTLIFT)} run parts --format json"
    done = subprocess.run(command, shell=True, capture_output=True, check=True, timeout=120)
    assert json.loads(done.stdout)["summary"][0]["rows"] == 3000


@pytest.mark.parametrize("writer", ["write_ndjson", "write_csv", "write_parquet"])
def test_a_file_rewritten_during_the_run_is_noticed(monkeypatch, writer):
    name = f"rows.{writer.removeprefix('write_')}"
    getattr(scored_rows(5000), writer)(name)
    fold = fastlift.engines.local.LocalEngine.fold

    def rewrite_then_fold(*arguments, **more):
        getattr(scored_rows(50), writer)(name)
        return fold(*arguments, **more)

    monkeypatch.setattr("fastlift.engines.local.LocalEngine.fold", rewrite_then_fold)
    assert "changed" in refusal(name)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fails_at_once():
    assert is_the_answer(label=LABELS, score=SCORES)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert "spawn" in pool.apply_async(refusal, [{"label": LABELS, "score": SCORES}]).get(30)
        assert pool.apply_async(fastlift.lift_score, [LABELS, SCORES]).get(30) == 2.5


ROWS = scored_rows(600).with_columns(id=pl.format("c{}", "id"))
EVENTS, UNLABELLED = ROWS.filter(label=1).select("id"), ROWS.drop("label")
JOIN = {"id": "id", "unmatched": "negative"}


def test_outcomes_that_nearly_match_are_refused():
    spelled = pl.col("id").str.to_uppercase()
    events = EVENTS.with_columns(id=pl.when(pl.int_range(pl.len()) > 3).then("id").otherwise(spelled))
    assert "case" in refusal(UNLABELLED, outcomes=events, **JOIN)


def test_outcomes_without_a_scored_row_are_counted():
    result = fastlift.run(UNLABELLED, outcomes=EVENTS.vstack(pl.DataFrame({"id": ["x", "y"]})), **JOIN)
    assert_same(result, fastlift.run(ROWS))
    assert any("match no scored row: 2 of" in note for note in result.notes)


@pytest.mark.parametrize(
    "column",
    [
        pl.col("label").replace_strict({1: "churned", 0: "stayed"}),
        pl.when(label=1).then(pl.lit("churned")).otherwise(pl.format("stayed on plan {}", "id")),
        pl.when(label=1).then(pl.date(2025, 1, 1)),
    ],
)
def test_a_table_of_everyone_is_not_taken_for_a_list_of_events(column):
    assert '"status"' in refusal(UNLABELLED, outcomes=ROWS.select("id", status=column), **JOIN)


def test_repeated_ids_need_a_compound_key():
    daily = pl.concat([ROWS.with_columns(day=1), ROWS.with_columns(day=2, label=pl.col("label").reverse())])
    assert "--repeated-ids keep" in refusal(daily.drop("label"), outcomes=EVENTS, **JOIN)
    kept = fastlift.run(daily.drop("label"), outcomes=EVENTS, repeated_ids="keep", **JOIN)
    assert pooled(kept)["positives"] == 2 * EVENTS.height
    joined = fastlift.run(daily.drop("label"), outcomes=daily.select("day", "id", "label").reverse(), id="id,day")
    assert_same(joined, fastlift.run(daily))
