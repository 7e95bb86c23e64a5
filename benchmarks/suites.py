"""What is compared. Each suite yields the lines of a table, its header first."""

import os
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from benchmarks import data
from benchmarks.data import Shape
from benchmarks.race import check_agreement, command, peer, race

M = 1_000_000


@dataclass
class Settings:
    repeats: int
    scale: float  # of the row counts, for a quick look
    only: str  # the part of a line's name that picks it

    def shape(self, rows, **more):
        return Shape(rows if rows < M else int(rows * self.scale), **more)


@contextmanager
def generated(shape):
    """The rows' path and a scratch folder, both removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="fastlift-benchmark-") as folder:
        (Path(folder) / "rows").mkdir()
        path = data.write(shape, Path(folder) / "rows")
        os.sync()
        yield path, Path(folder)


def run(path, shape, out, *more):
    return command("run", path, *(["--by", ",".join(shape.keys)] if shape.keys else []), *more, out=out)


def size(rows):
    return f"{rows / M:,g}M" if rows >= M else f"{rows / 1000:g}k"


def cells(timing):
    seconds = f"{timing.seconds:.2f} s" if timing.seconds >= 0.1 else f"{timing.seconds * 1000:.1f} ms"
    return seconds, f"{timing.megabytes:,.0f} MB"


def times(slower, faster):
    return f"{slower.seconds / faster.seconds:.2f}x"


def headline(settings):
    """The default command on 20 segments, beside four other ways."""
    yield "Rows", "Contender", "Time", "Peak memory", "Time / fastlift's", "Memory / fastlift's"
    for shape in (settings.shape(20 * M), settings.shape(100 * M)):
        with generated(shape) as (path, scratch):
            others = {"floor": "floor", "Polars `bin_ranks`": "polars", "DuckDB `ntile`": "duckdb"}
            others |= {"pandas": "pandas"} if shape.rows <= 20 * M else {}  # its memory grows fastest
            contenders = {name: peer(own, path, shape.keys) for name, own in others.items() if settings.only in name}
            timings = race({"fastlift": run(path, shape, scratch / "out")} | contenders, settings.repeats)
        ours = timings["fastlift"]
        for name, timing in timings.items():
            check_agreement(ours, timing, shape)
            yield (
                size(shape.rows),
                name,
                *cells(timing),
                times(timing, ours),
                f"{timing.megabytes / ours.megabytes:.1f}x",
            )


_SHAPES = {
    "default": {},
    "1 segment": {"segments": 1},
    "Float32 scores": {"score": "float32"},
    "integer scores": {"score": "integer"},
    "rounded scores": {"score": "rounded"},
    "negative scores": {"score": "negative"},
    "scores near 1": {"score": "near 1"},
    "90% constant": {"score": "90% constant"},
    "scores in two clumps": {"score": "two clumps"},
    "a narrow score range per segment": {"apart": True},
    "0.1% positives": {"rate": 0.001},
    "50% positives": {"rate": 0.5},
    "useless model": {"strength": 0},
    "sorted by score": {"sorted_by": "score"},
    "sorted by segment": {"sorted_by": "region"},
    "wide file": {"padding": 20},
    "two `--by` columns": {"two_keys": True},
    "drifting scores": {"drifts": True},
    "Zstandard": {"compression": "zstd"},
    "small row groups": {"group_rows": 10_000},
    "5% nulls": {"nulls": 0.05},
    "2 segments": {"segments": 2},
    "700 segments": {"segments": 700},
    "5,000 segments": {"segments": 5000},
    "100,000 segments": {"segments": 100_000},
    "100 bins": {"bins": 100},
    "1,000 bins": {"bins": 1000},
}


def matrix(settings):
    """Shapes and sizes beside Polars `bin_ranks`, whole process, through the command and the library."""
    yield "Rows", "Shape", "Peer", "Memory", "Command", "Memory", "Command's speed", "Library's speed"
    for rows in (10_000, M, 20 * M, 100 * M):
        for name, changes in _SHAPES.items():
            changes = dict(changes)
            bins, shape = changes.pop("bins", 10), settings.shape(rows, **changes)
            if (rows <= M and name != "default") or settings.only not in f"{size(shape.rows)} {name}":
                continue
            with generated(shape) as (path, scratch):
                contenders = {
                    "peer": peer("polars", path, shape.keys, bins, *["has nulls"] * bool(shape.nulls)),
                    "command": run(path, shape, scratch / "out", "--bins", bins),
                    "library": peer("fastlift_library", path, shape.keys, bins),
                }
                theirs, *ours = race(contenders, settings.repeats).values()
            for timing in ours:
                check_agreement(timing, theirs, shape, bins)
            yield size(shape.rows), name, *cells(theirs), *cells(ours[0]), *(times(theirs, own) for own in ours)


def memory(settings):
    """A frame that is already loaded: the call alone, warm up to a million rows."""
    yield "Rows", "Peer's query", "`fastlift.run`", "fastlift's speed"
    for shape in map(settings.shape, (10_000, M, 20 * M, 100 * M)):
        if settings.only in size(shape.rows):
            with generated(shape) as (path, _):
                contenders = {who: peer("in_memory", path, shape.keys, 10, who) for who in ("polars", "fastlift")}
                theirs, ours = race(contenders, settings.repeats).values()
            check_agreement(ours, theirs, shape)
            yield size(shape.rows), cells(theirs)[0], cells(ours)[0], times(theirs, ours)


def _compared(jobs, settings):
    """From each job's contender, and the names of those that it is set against."""
    yield "Job", "Time", "Peak memory", "Against", "Its time", "Time / its time"
    shown = [(name, other) for name, (_, *others) in jobs.items() for other in others if settings.only in name]
    needed = {name: contender for name, (contender, *_) in jobs.items() if any(name in pair for pair in shown)}
    timings = race(needed, settings.repeats)
    for name, other in shown:
        yield name, *cells(timings[name]), other, cells(timings[other])[0], times(timings[name], timings[other])
    return timings


def features(settings):
    """What the options cost, on 100M rows."""
    shape = settings.shape(100 * M, extras=True)
    with generated(shape) as (path, scratch):
        default, with_auc, top = "the default run", "rapidstats' AUC alone", "Polars sort and head"
        deciles = "the peer's deciles"
        three = [word for name in ("score", "second", "third") for word in ("--score", name)]
        classes = ["--label", "kind", "--classes", "0,1,2,3", "--score", "kind_{class}"]
        jobs = {
            default: (run(path, shape, scratch / "base"),),
            "weight and amount": (run(path, shape, scratch / "a", "--weight", "weight", "--amount", "amount"), default),
            "three scores": (run(path, shape, scratch / "b", *three), default),
            "`--rank overall`": (run(path, shape, scratch / "c", "--rank", "overall"), default),
            "`check`": (command("check", path, "--baseline", scratch / "base", out=scratch / "d"), default),
            "`--by` an identifier, refused": (
                command("run", path, "--by", "third", out=scratch / "e", exit_code=2),
                default,
            ),
            "`--calibration`": (run(path, shape, scratch / "g", "--calibration"), default),
            "`--target`": (run(path, shape, scratch / "h", "--target", "paid"), default),
            "`--treatment`": (run(path, shape, scratch / "i", "--treatment", "mailed"), default),
            "four classes": (run(path, shape, scratch / "j", *classes), default),
            deciles: (peer("polars", path, shape.keys),),
            with_auc: (peer("rapidstats_auc", path, shape.keys),),
            "`--auc`": (run(path, shape, scratch / "f", "--auc"), with_auc, deciles),
            "two scores, `--auc`": (run(path, shape, scratch / "k", *three[:4], "--auc"), "`--auc`"),
            top: (peer("polars_top", path, [], 10, scratch / "theirs.parquet"),),
            "`select --top 1%`": (command("select", path, "--top", "1%", out=scratch / "ours.parquet"), top),
        }
        timings = yield from _compared(jobs, settings)
        if {with_auc, "`--auc`"} <= timings.keys():
            check_agreement(timings["`--auc`"], timings[with_auc], shape)
        if top in timings:
            ours, theirs = (pl.read_parquet(scratch / f"{who}.parquet")["score"] for who in ("ours", "theirs"))
            assert ours.equals(theirs)


def qini(settings):
    """The Qini area of 10M rows, with no segments."""
    shape, theirs = settings.shape(10 * M, segments=1, extras=True), "scikit-uplift"
    with generated(shape) as (path, scratch):
        ours = run(path, shape, scratch / "out", "--treatment", "mailed", "--auc")
        yield from _compared({theirs: (peer("sklift_qini", path),), "`--treatment --auc`": (ours, theirs)}, settings)


def outcomes(settings):
    """100M scores joined to 10M outcomes, which hold every positive."""
    shape, theirs = settings.shape(100 * M, ids=True), "a Polars join and the peer"
    with generated(shape) as (path, scratch):
        rows = pl.scan_parquet(path).sort("label", descending=True).head(shape.rows // 10)
        rows.select("id", "label").sink_parquet(labels := scratch / "outcomes.parquet")
        ours = run(path, shape, scratch / "out", "--outcomes", labels, "--id", "id", "--unmatched", "negative")
        jobs = {theirs: (peer("polars_joined", path, shape.keys, 10, labels),), "`--outcomes`": (ours, theirs)}
        timings = yield from _compared(jobs, settings)
    check_agreement(timings["`--outcomes`"], timings[theirs], shape)


def cores(settings):
    """100M rows on one core, and on all. It needs `taskset`."""
    yield "Contender", "One core", f"{len(os.sched_getaffinity(0))} cores", "Gain"
    shape = settings.shape(100 * M)
    with generated(shape) as (path, scratch):
        both = {"fastlift": run(path, shape, scratch / "out"), "peer": peer("polars", path, shape.keys)}
        for name, own in both.items():
            alone = replace(own, command=["taskset", "-c", min(os.sched_getaffinity(0)), *own.command])
            one, every = race({"one": alone, "all": own}, settings.repeats).values()
            yield name, cells(one)[0], cells(every)[0], times(one, every)


def layouts(settings):
    """The same 20M rows, stored in other ways."""
    yield "Stored as", "Time", "Peak memory", "Against", "Its time", "Time / its time"
    shape = settings.shape(20 * M)
    with generated(shape) as (ordinary, scratch):
        for name, layout in {
            "2,000 partition files": "partitions",
            "one row group": "one row group",
            "CSV": "csv",
        }.items():
            if settings.only not in name:
                continue
            with generated(replace(shape, layout=layout)) as (path, _):
                contenders = {"ours": run(path, shape, scratch / "a"), "file": run(ordinary, shape, scratch / "b")}
                contenders |= {"scan": peer("polars_csv_scan", path)} if layout == "csv" else {}
                ours, *others = race(contenders, settings.repeats).values()
            check_agreement(ours, others[0], shape)
            bar = replace(ours, seconds=sum(other.seconds for other in others))
            against = "the Parquet run" + " and Polars' CSV scan" * (layout == "csv")
            yield name, *cells(ours), against, cells(bar)[0], times(ours, bar)


def startup(settings):
    """Small files, where imports are most of the time."""
    jobs = {}
    with generated(Shape(10_000)) as (small, scratch), generated(Shape(M)) as (larger, _):
        for name, path in (("10k", small), ("1M", larger)):
            theirs = f"the peer and two Altair charts, {name}"
            jobs[theirs] = (peer("polars_with_charts", path, ["region"], 10, scratch),)
            jobs[f"{name} rows"] = (command("run", path, "--by", "region", out=scratch / name), theirs)
        yield from _compared(jobs, replace(settings, repeats=3 * settings.repeats))


def billion(settings):
    """Parquet parts that take 9 GB of disk; then more than 2^32 rows, as hard links to one part."""
    yield "Rows", "Time", "Peak memory", "Time per row / that of 100M"
    per_row = []
    for shape in (settings.shape(100 * M), settings.shape(1000 * M, layout="parts")):
        with generated(shape) as (path, scratch):
            timing = race({"ours": run(path, shape, scratch / "out")}, settings.repeats)["ours"]
        per_row.append(timing.seconds / shape.rows)
        yield size(shape.rows), *cells(timing), f"{per_row[-1] / per_row[0]:.2f}x"
    shape, links = settings.shape(5 * M, layout="parts"), 870
    with generated(shape) as (path, scratch):
        one = race({"ours": run(path, shape, scratch / "one")}, 1)["ours"]
        for number in range(1, links):
            os.link(path / "part-00000.parquet", path / f"link-{number}.parquet")
        timing = race({"ours": run(path, shape, scratch / "out")}, 1)["ours"]
        check_agreement(timing, one, replace(shape, rows=shape.rows * links))
        assert pl.read_parquet(scratch / "out/summary.parquet")["rows"][0] == shape.rows * links
    yield size(shape.rows * links), *cells(timing), f"{timing.seconds / shape.rows / links / per_row[0]:.2f}x"


_ID_SHAPES = {
    "100M rows, distinct ids": (100 * M, {}),
    "10M rows, distinct ids": (10 * M, {}),
    "10M rows of CSV, distinct ids": (10 * M, {"layout": "csv"}),
    "100M rows, `--cluster` of integers": (100 * M, {"rows_per_id": 12}),
    "100M rows, `--cluster` of text": (100 * M, {"rows_per_id": 12, "text_ids": True}),
}


def clusters(settings):
    """Rows with an id, against the same run with `--cluster none`. Distinct ids are only searched for repeats."""
    yield "Job", "Time", "Peak memory", "Time / that without a cluster"
    for name, (rows, changes) in _ID_SHAPES.items():
        if settings.only not in name:
            continue
        shape = settings.shape(rows, ids=True, **changes)
        flags = ["--cluster", "id"] if shape.rows_per_id > 1 else []
        with generated(shape) as (path, scratch):
            contenders = {
                "without": run(path, shape, scratch / "without", "--cluster", "none"),
                "with": run(path, shape, scratch / "with", *flags),
            }
            timings = race(contenders, settings.repeats)
        check_agreement(timings["with"], timings["without"], shape)
        yield name, *cells(timings["with"]), times(timings["with"], timings["without"])


def spark(settings):
    """20M rows on two executors of one core, in a session that is already up."""
    yield "Job", "Time", "Speed / that of `ntile`"
    shape = settings.shape(20 * M)
    jobs = {"Spark's `ntile`": "ntile", "`fastlift.run(spark_frame)`": "frame", "`--spark` on the file": "files"}
    with generated(shape) as (path, _):
        timings = race(
            {name: peer("on_spark", path, shape.keys, 10, who) for name, who in jobs.items()}, settings.repeats
        )
    ntile = timings["Spark's `ntile`"]
    for name, timing in timings.items():
        check_agreement(timing, ntile, shape)
        yield name, cells(timing)[0], times(ntile, timing)


_ALL = (headline, matrix, memory, features, qini, outcomes, clusters, cores, layouts, startup, billion, spark)
SUITES = {suite.__name__: suite for suite in _ALL}
