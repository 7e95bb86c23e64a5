"""An observation in words, as a result keeps it. Its names and its option are filled in for each reader."""

from dataclasses import dataclass, field
from string import Template

from fastlift.text import as_argument


@dataclass(frozen=True)
class Note:
    """`text` and `advice` are templates over `values`, `$rows` and `$positives`. Users' text goes in `values`."""

    kind: str
    text: str
    values: dict[str, str] = field(default_factory=dict)
    advice: str = ""  # `$option` stands for `option`, set to `setting`
    option: str = ""
    setting: str = ""
    is_warning: bool = False  # it changes how the results should be read

    def plain(self, names: tuple[str, ...] = ()) -> str:
        """For a report, whose reader types no options."""
        return self._filled(self.text, names)

    def with_flags(self, names: tuple[str, ...] = ()) -> str:
        flag = "--" + self.option.replace("_", "-")
        return self._advised(f"{flag} {as_argument(self.setting)}" if self.setting else flag, names)

    def with_keywords(self, names: tuple[str, ...] = ()) -> str:
        setting = self.setting.replace("\\", "\\\\").replace('"', '\\"')
        return self._advised(f'{self.option}="{setting}"' if setting else f"{self.option}=", names)

    def _advised(self, option: str, names: tuple[str, ...]) -> str:
        return self._filled(f"{self.text} {self.advice}".strip(), names, option=option)

    def _filled(self, template: str, names: tuple[str, ...], **more: str) -> str:
        rows, positives = names or ("rows", "positives")
        return Template(template).safe_substitute(self.values, rows=rows, positives=positives, **more)
