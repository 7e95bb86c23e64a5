"""What a run evaluated and what it noticed: the content of `run.json`."""

import shlex
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from fastlift.options import Options, flag_of
from fastlift.results.manifest import FORMAT_VERSION
from fastlift.text import exact
from fastlift.version import __version__


@dataclass(frozen=True)
class Model:
    name: str
    low: bool
    float32: bool

    def show(self, score: float) -> str:
        """The shortest text that selects the same rows when it is typed as a cut-off."""
        return exact(float(str(np.float32(score))) if self.float32 else score)

    def rule(self, score: float) -> str:
        return f"{self.name} {'<=' if self.low else '>='} {self.show(score)}"


@dataclass(frozen=True)
class SegmentColumn:
    name: str  # in the tables
    period: str | None


@dataclass
class Record:
    options: Options  # with the columns that were found by default
    sources: list[str]
    outcomes: list[str]
    from_files: bool
    models: list[Model]
    segment_columns: list[SegmentColumn]
    positive: list[str]  # as the data spells them
    labels: list[str]  # every class met, in its canonical spelling
    rows: dict[str, int]  # lines read and left_out; rows counted, without_score and without_label
    notes: list[str]
    check: dict[str, Any] = field(default_factory=dict)  # the baseline and limits of `fastlift check`

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "fastlift_version": __version__, **asdict(self)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            options=Options.parse(saved["options"]),
            models=[Model(**model) for model in saved["models"]],
            segment_columns=[SegmentColumn(**column) for column in saved["segment_columns"]],
            **{name: saved[name] for name in _PLAIN_FIELDS},
        )

    def command(self) -> str:
        """The command, or the library call, that makes these results."""
        default = asdict(Options())
        given = {name: value for name, value in asdict(self.options).items() if value != default[name]}
        if self.check:
            given = self.check | {name: value for name, value in given.items() if name in _CHECK_OPTIONS}
        given |= {"outcomes": tuple(self.outcomes)} if self.outcomes else {}
        verb = "check" if self.check else "run"
        if not self.from_files:
            single = {name: v[0] if isinstance(v, tuple) and len(v) == 1 else v for name, v in given.items()}
            return f"fastlift.{verb}(frame, {', '.join(f'{name}={value!r}' for name, value in single.items())})"
        words = ["fastlift", verb, *self.sources]
        for name, value in given.items():
            for item in value if isinstance(value, tuple) else [] if value is None else [value]:
                words += [flag_of(name)] + (
                    [] if item is True else [exact(item) if isinstance(item, float) else str(item)]
                )
        return shlex.join(words)


_PLAIN_FIELDS = ("sources", "outcomes", "from_files", "positive", "labels", "rows", "notes", "check")
_CHECK_OPTIONS = ("score", "label", "by", "where", "id")
