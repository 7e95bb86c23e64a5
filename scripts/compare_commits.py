"""Show that a reshaping changed nothing: run seeded random jobs here and at another commit, and compare them.

python scripts/compare_commits.py COMMIT
"""

import argparse
import difflib
import json
import os
import pickle
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

ROOT = Path(__file__).parent.parent
OUTCOMES = ("label", "target", "classes", "campaign")
SCORE = pl.col("good")
COIN = pl.col("coin")


def in_binary(values, bits):
    """Rounded to few binary places, so that sums come out the same in any order."""
    return np.round(values * 2**bits) / 2**bits


def random_rows(seed, count, segments):
    """Columns for every outcome, with segments that differ and scores of every quality."""
    generator = np.random.default_rng(seed)
    segment = generator.integers(0, segments, count)
    signal, noise, other = generator.standard_normal((3, count))
    strength = np.where(segment == 1, 0.2, 1.3)
    chance = 1 / (1 + np.exp(1.8 - 0.8 * (segment == 2) - strength * signal))
    happened = generator.random(count) < chance
    is_mailed = generator.random(count) < 0.5
    cost = in_binary(generator.gamma(2, 50, count), 2)
    responded = generator.random(count) < 0.15 + is_mailed * (chance - 0.1) / 2
    scores = {
        "good": chance,
        "twin": chance * (1 + noise / 1000),
        "weak": 1 / (1 + np.exp(1.8 - 0.7 * signal - noise)),
        "useless": 1 / (1 + np.exp(1.8 - other)),
        "local": np.where(segment == 1, 0.1 + 0.2 * happened + noise / 50, 1 / (1 + np.exp(1.8 - other))),
        "top_only": np.where(chance > 0.45, chance + happened / 5, generator.random(count) / 3),
        "inverted": 1 - chance,
        "graded": chance.round(1),
        "flag": (chance > 0.2) * 0.5,
        "confident": 0.5 + chance / 2,
        "constant": np.where(segment == 0, 0.3, chance),
    }
    rows = pl.DataFrame({name: in_binary(values.clip(0.001, 0.999), 20) for name, values in scores.items()})
    rows = rows.with_columns(
        (1 - pl.col(name) if kind == "c" else pl.col(name)).alias(f"{name}_{kind}")
        for name in scores
        for kind in "abcd"
    )
    return rows.with_columns(
        id=np.arange(count),
        region=pl.Series([f"region {number}" for number in segment]),
        day=pl.date(2025, 1, 1) + pl.duration(days=pl.Series(generator.integers(0, 120, count))),
        coin=generator.random(count),
        coded=np.where(generator.random(count) < 0.02, 9999, in_binary(chance, 20)),
        happened=happened,
        paid=happened * cost,
        balance=happened * cost - 30,
        kind=pl.Series(np.where(happened, np.where(other > 0, "a", "b"), "c")),
        mailed=is_mailed,
        chosen=generator.random(count) < chance,
        responded=responded,
        spent=responded * cost,
        w=generator.choice([0.5, 1, 6], count),
        n=generator.choice([1, 2, 5], count),
        years=in_binary(generator.uniform(0.1, 1, count), 5),
        value=pl.Series(np.where(generator.random(count) < 0.05, np.nan, cost - 20)),
    )


def random_options(choose, outcome):
    def sometimes(chance, **options):
        return options if choose.random() < chance else {}

    models = ["good", "twin", "weak", "useless", "local", "top_only", "inverted", "graded", "flag", "confident"]
    options = {"score": choose.sample([*models, "constant"], choose.choice([1, 1, 1, 1, 2, 2, 3, 9]))}
    options |= sometimes(0.3, score=["good"]) | sometimes(0.03, score=["coded"]) | sometimes(0.05, score=["good:low"])
    options |= sometimes(0.7, by=choose.choice(["region", "region", "region", "day:month"]))
    options |= sometimes(0.2, weight="w") | sometimes(0.1, count="n") | sometimes(0.4, auc=True)
    options |= sometimes(0.15, ties="keep") | sometimes(0.1, rank="overall") | sometimes(0.3, names="people,buyers")
    options |= sometimes(0.25, at=choose.choice(["2%", "50%", "100%"]))
    options |= choose.choice([{}, {}, {}, {}, {"bins": 3}, {"bins": 40}, {"cutoffs": [0.4, 0.2]}, {"cutoffs": [7]}])
    options |= sometimes(0.3, cost=choose.choice([1, 500]), value=choose.choice([4, 30]))
    if outcome == "campaign":
        arm = choose.choice([{"treatment": "mailed"}] * 6 + [{"treatment": "chosen"}])
        arm |= sometimes(0.05, treatment="kind", treated="c")
        return options | arm | choose.choice([{"label": "responded"}, {"label": "happened"}, {"target": "spent"}])
    options |= sometimes(0.2, exposure="years") | sometimes(0.3, calibration=True)
    if outcome == "classes":
        patterns = [f"{name.partition(':')[0]}_{{class}}" for name in options["score"] if name != "coded"]
        classes = choose.choice(["a,b,c", "a,b,c", "a,c", "a,c,d"])
        return options | {"score": patterns or ["good_{class}"], "label": "kind", "classes": classes}
    if len(options["score"]) == 2:
        options |= sometimes(0.3, double_lift=True)
    if outcome == "target":
        return options | {"target": choose.choice(["paid", "paid", "balance"])} | sometimes(0.1, cost=9, value=None)
    options |= sometimes(0.15, amount="value") | sometimes(0.1, base_rate=0.05)
    options |= sometimes(0.05, amount="value", cost=9, value=None)
    return options | {"label": "happened"} | sometimes(0.05, label="kind", positive="a")


def spoilt(choose, rows, response):
    """Rows as a later day may bring them."""
    changes = [
        rows,
        rows,
        rows.head(40),
        rows.drop(response),
        rows.with_columns(pl.lit(None).alias(response)),
        rows.with_columns(pl.when(COIN < 0.6).then(response)),
        rows.with_columns(pl.when(SCORE > 0.2).then(response)),
        rows.with_columns(pl.col(response).reverse()),
        rows.with_columns(pl.when(region="region 0").then(pl.col(response).reverse()).otherwise(response)),
        rows.with_columns(SCORE / 4),
        rows.with_columns(pl.when(COIN < 0.8).then(SCORE)),
        rows.filter(pl.col("region") != "region 0"),
        rows.filter(pl.col("happened") | (COIN < 0.3)),
        rows.with_columns(pl.col("region").str.replace(choose.choice(["region 0", "region"]), "new")),
    ]
    return choose.choice(changes)


def rounded(workbook):
    """A workbook holds every digit, and the last ones depend on the order of a sum."""
    return re.sub(r"(?<=v>)-?[\d.]+([eE][+-]\d+)?(?=<)", lambda number: f"{float(number[0]):z.5f}", workbook)


def outputs_of(result, folder):
    """The printed report, and every saved file but for the clock and the version."""
    outputs = {"printed": repr(result), "fragment": result.to_html()}
    for path in result.save(folder, report="md,xlsx"):
        if path.suffix == ".parquet":
            outputs[path.name] = pl.read_parquet(path)
        elif path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                parts = [book.read(name).decode() for name in book.namelist() if name.startswith("xl/")]
            outputs[path.name] = rounded("".join(parts)).replace("><", ">\n<")
        elif path.name == "run.json":
            manifest = json.loads(path.read_text())
            outputs |= {f"run.json {name}": json.dumps(value, indent=1) for name, value in manifest.items()}
        else:
            outputs[path.name] = path.read_text().replace("},{", "},\n{")
    varying = ("run.json ran_at", "run.json files", "run.json fastlift_version")
    return {name: output for name, output in outputs.items() if name not in varying}


def jobs_of(seed):
    """A run, then some later days, then their trend."""
    import fastlift

    choose = random.Random(seed)
    outcome = OUTCOMES[seed % len(OUTCOMES)]
    count = choose.choice([25, 200, 2000, 8000, 8000, 40_000])
    segments = choose.choice([2, 4, 4, 30])
    options = random_options(choose, outcome)
    response = options.get("target") or options["label"]
    rows = random_rows([seed, 0], count, segments)
    if choose.random() < 0.15:
        rows = rows.with_columns(pl.when(choose.choice([0.7, 0.97]) > COIN).then(response))
    joining = {}
    if choose.random() < 0.1:
        joining = {"outcomes": rows.filter(COIN < 0.95).select("id", response), "id": "id"}
        joining["unmatched"] = choose.choice(["missing", "negative"])
        rows = rows.drop(response).tail(-2)
    baseline = fastlift.run(rows, **options, **joining, as_of="2025-01-01")
    yield "run", baseline
    limits = choose.choice([{}, {}, {}, {"min_lift": 2.5}, {"min_rows": 5000}, {"drift_only": True}])
    days = []
    for day in (1, 2, 3):
        rows = random_rows([seed, day], count, segments)
        if outcome == "campaign" or options.get("by") == "day:month":
            rows = rows.with_columns(pl.col(response).reverse()) if choose.random() < 0.3 else rows
            bins = {"bins": None, "cutoffs": None, "cutoffs_from": baseline}
            days.append(fastlift.run(rows, **options | bins, as_of=f"2025-02-0{day}"))
        else:
            rows = spoilt(choose, rows, response)
            days.append(fastlift.check(rows, baseline=baseline, **limits, as_of=f"2025-02-0{day}"))
        yield f"day {day}", days[-1]
    yield "trend", fastlift.trend(days)


def record(cases, path):
    from fastlift import FastliftError, load

    outputs = {}
    for saved in sorted(ROOT.glob("tests/formats/*/*")):
        with tempfile.TemporaryDirectory() as folder:
            job = f"saved {saved.parent.name} {saved.name}"
            outputs |= {(-1, job, name): value for name, value in outputs_of(load(saved), folder).items()}
    for seed in range(cases):
        try:
            for job, result in jobs_of(seed):
                with tempfile.TemporaryDirectory() as folder:
                    outputs |= {(seed, job, name): value for name, value in outputs_of(result, folder).items()}
        except FastliftError as error:
            outputs[seed, "refusal", "message"] = str(error)
    Path(path).write_bytes(pickle.dumps(outputs))


def difference(theirs, ours):
    """What differs between two outputs, or nothing."""
    if isinstance(theirs, pl.DataFrame) and isinstance(ours, pl.DataFrame):
        try:
            assert_frame_equal(theirs, ours, rel_tol=1e-9, abs_tol=1e-9)
        except AssertionError as error:
            return str(error)
        return ""
    lines = difflib.unified_diff(str(theirs).splitlines(), str(ours).splitlines(), n=0, lineterm="")
    return "\n".join(line[:400] for line in list(lines)[2:8])


def compare(theirs, ours):
    """Print the first differences of each kind of output. Returns how many there are."""
    differing = Counter()
    for key in sorted(theirs.keys() | ours.keys()):
        seed, job, name = key
        if found := difference(theirs.get(key), ours.get(key)):
            differing[name] += 1
            if differing[name] <= 3:
                print(f"Case {seed}, {job}, {name}:\n{found}\n")
    jobs = Counter(job.split()[0] for _, job in {key[:2] for key in theirs})
    print(f"Jobs: {dict(jobs)}. Outputs: {len(theirs):,}. Differing: {dict(differing) or 'none'}.")
    return differing.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--record", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.record:
        record(arguments.cases, arguments.record)
        return
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.run(["git", "archive", arguments.commit], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
        records = {scratch: Path(scratch) / "theirs.pickle", str(ROOT): Path(scratch) / "ours.pickle"}
        command = [sys.executable, __file__, *sys.argv[1:], "--record"]
        workers = [
            subprocess.Popen([*command, path], env=os.environ | {"PYTHONPATH": checkout})
            for checkout, path in records.items()
        ]
        exit_codes = [worker.wait() for worker in workers]
        sys.exit(any(exit_codes) or compare(*(pickle.loads(path.read_bytes()) for path in records.values())) > 0)


if __name__ == "__main__":
    main()
