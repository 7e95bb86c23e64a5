"""Which column a run takes for its cluster, and the hash that sends its values to folds."""

import numpy as np
import polars as pl
import pytest

import fastlift
from fastlift.rows.hashing import hashed
from tests.checks.days import NOW, THEN
from tests.helpers import assert_same, cli, scored_rows

ROWS = scored_rows(600).rename({"id": "row"})
ROW = pl.col("row")


def cluster_of(source, **options):
    return fastlift.run(source, **options).record.options.cluster


@pytest.mark.parametrize("name", ["id", "UID", "customer", "CustomerID", "Account No.", "loan_number", "user-key"])
def test_a_usual_name_whose_values_repeat_is_taken(name):
    assert cluster_of(ROWS.with_columns((ROW // 2).alias(name))) == name


@pytest.mark.parametrize(
    ("columns", "options", "cluster"),
    [
        ({"id": ROW}, {}, None),
        ({"id": ROW.clip(1)}, {}, "id"),
        ({"id": pl.when(ROW % 2 == 0).then(ROW)}, {}, None),
        ({"id": ROW % 49}, {}, None),
        ({"id": ROW % 50}, {}, "id"),
        ({"order_id": ROW // 2, "paid": ROW // 2}, {}, None),
        ({"id": ROW // 2, "customer_id": ROW // 6, "policy": ROW // 3}, {}, "customer_id"),
        ({"id": ROW // 2}, {"where": "row % 2 = 0"}, None),
        ({"id": ROW // 2, "n": 2}, {"count": "n"}, None),
        ({"loan": ROW // 2}, {"amount": "loan"}, None),
        ({"id": pl.concat_list(ROW // 2)}, {}, None),
        ({"id": ROW // 2}, {"cluster": "none"}, "none"),
        ({"id": ROW // 2, "Home": ROW // 3}, {"cluster": "home"}, "Home"),
    ],
)
@pytest.mark.parametrize("batch_rows", [50, 10_000])
def test_the_default(columns, options, cluster, batch_rows, set_limits):
    set_limits(BATCH_ROWS=batch_rows)
    assert cluster_of(ROWS.with_columns(**columns), **options) == cluster


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("months", [1, 2, 7, 12])
def test_a_large_source_of_sorted_snapshots_is_judged_from_a_sample(kind, months, set_limits, tmp_path):
    rows = scored_rows(120_000).with_columns(pl.col("id") % (120_000 // months))
    getattr(rows, f"write_{kind}")(tmp_path / f"rows.{kind}")
    set_limits(EXACT_ID_ROWS=20_000, SAMPLED_IDS=500, BATCH_ROWS=5000)
    assert cluster_of(tmp_path / f"rows.{kind}") == ("id" if months > 1 else None)


def test_a_guess_passes_over_a_column_that_a_part_lacks(tmp_path):
    ROWS.with_columns(id=ROW // 2).write_parquet(tmp_path / "a.parquet")
    ROWS.write_parquet(tmp_path / "b.parquet")
    assert cluster_of(tmp_path) is None


@pytest.mark.parametrize(
    ("name", "message"), [("home", 'no column "home"'), ("pair", "Give --cluster a column of ids")]
)
def test_a_cluster_that_was_given_must_serve(name, message):
    with pytest.raises(fastlift.FastliftError, match=message):
        fastlift.run(ROWS.with_columns(pair=pl.concat_list(ROW)), cluster=name)


def test_a_guess_that_cannot_be_read_refuses_nothing(tmp_path):
    (tmp_path / "rows.csv").write_bytes(b"score,label,customer\n.9,1,M\xfcller\n.1,0,x\n.5,1,y\n")
    assert any(note.startswith('"customer" could not be read') for note in fastlift.run(tmp_path / "rows.csv").notes)
    with pytest.raises(fastlift.FastliftError, match="UTF-8"):
        fastlift.run(tmp_path / "rows.csv", cluster="customer")


def test_arrays_take_a_cluster_or_none():
    arrays = {"score": ROWS["score"], "label": ROWS["label"]}
    assert_same(fastlift.run(**arrays, cluster=np.arange(600) // 3), fastlift.run(ROWS.with_columns(id=ROW // 3)))
    assert_same(fastlift.run(**arrays, cluster="none"), fastlift.run(ROWS))


def test_the_command_states_its_cluster_and_a_csv_gives_the_same_intervals(tmp_path):
    rows = ROWS.with_columns(customer_id=ROW // 3)
    rows.write_csv(tmp_path / "rows.csv")
    done = cli("run", "rows.csv", "--out", "out", cwd=tmp_path)
    assert 'share a value of "customer_id", and so are not independent. If they are, use --cluster none.' in " ".join(
        done.stderr.split()
    )
    assert_same(fastlift.load(tmp_path / "out"), fastlift.run(rows))


def test_a_check_reuses_the_cluster_and_finds_one_that_the_baseline_lacked():
    def reused(then, now, **options):
        return fastlift.check(now, baseline=fastlift.run(then, **options)).record.options.cluster

    home = (pl.col("id") // 2).alias("home")
    assert reused(THEN.with_columns(home), NOW.with_columns(home), cluster="home") == "home"
    assert reused(THEN, pl.concat([NOW] * 2)) == "id"
    assert reused(THEN, pl.concat([NOW] * 2), cluster="none") == "none"
    without_id = fastlift.check(NOW.drop("id"), baseline=fastlift.run(pl.concat([THEN] * 2)))
    assert 'The baseline allowed for repeats of "id", which today\'s rows lack.' in without_id.notes[0]
    with pytest.raises(fastlift.FastliftError, match='no column "home"'):
        reused(THEN.with_columns(home), NOW, cluster="home")


def mixed(word):
    word = word * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 32) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def hash_of_text(text):
    content = text.encode()
    state = mixed(len(content))
    for start in range(0, len(content), 8):
        state = mixed(state ^ int.from_bytes(content[start : start + 8], "little"))
    return state


def test_the_hash_is_fixed_by_its_definition():
    texts = ["a", "C-0000017", "北京", "123e4567-e89b-12d3-a456-426614174000", "exactly8"]
    assert hashed(pl.Series(texts)).to_list() == list(map(hash_of_text, texts))
    assert hashed(pl.Series([17, -1])).to_list() == [mixed(17), mixed(2**64 - 1)]


@pytest.mark.parametrize(
    "ids",
    [
        pl.Series([17, None], dtype=pl.UInt8),
        pl.Series([17.0, float("nan")]),
        pl.Series([" 17", "NA"]),
        pl.Series(["17.0", ""]),
        pl.Series(["17", None], dtype=pl.Categorical),
    ],
)
def test_an_id_has_one_hash_however_it_is_typed(ids):
    assert hashed(ids).to_list() == [mixed(17), None]


def test_consecutive_ids_fill_the_folds_as_chance_would():
    counts = [
        np.bincount((hashed(pl.Series(np.arange(6400) * step)).to_numpy() >> 58).astype(int)) for step in range(1, 60)
    ]
    assert np.var(counts) == pytest.approx(100, rel=0.1)
