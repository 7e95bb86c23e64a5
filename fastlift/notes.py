"""An observation in words, as a result keeps it. Its names and its option are filled in for each reader."""

from dataclasses import dataclass, field
from string import Template

from fastlift.text import as_argument

_DEFAULT_NAMES = ("rows", "positives")


@dataclass(frozen=True)
class Note:
    """Something that a reader should know about a result, and perhaps the option that deals with it.

    `text` and `advice` are templates over `values`, `$rows` and `$positives`. Users' text goes in `values`, never in
    a template. Each method takes `names`, the reader's two words for the rows and the positives, if there are any.
    """

    kind: str
    text: str
    values: dict[str, str] = field(default_factory=dict)
    advice: str = ""  # `$option` stands for `option`, set to `setting`
    option: str = ""
    setting: str = ""
    is_warning: bool = False  # it changes how the results should be read

    def plain(self, names: tuple[str, ...] = ()) -> str:
        """Word the note without its advice, for a report, whose reader types no options."""
        return self._filled(self.text, names)

    def with_flags(self, names: tuple[str, ...] = ()) -> str:
        """Word the note and its advice for the command line, where the option reads `--time-zone UTC`."""
        flag = "--" + self.option.replace("_", "-")
        if self.setting:
            flag += f" {as_argument(self.setting)}"
        return self._with_advice(flag, names)

    def with_keywords(self, names: tuple[str, ...] = ()) -> str:
        """Word the note and its advice for a caller in Python, where the option reads `time_zone="UTC"`."""
        keyword = f"{self.option}="
        if self.setting:
            escaped = self.setting.replace("\\", "\\\\").replace('"', '\\"')
            keyword += f'"{escaped}"'
        return self._with_advice(keyword, names)

    def _with_advice(self, option_as_typed: str, names: tuple[str, ...]) -> str:
        template = f"{self.text} {self.advice}".strip()
        return self._filled(template, names, option=option_as_typed)

    def _filled(self, template: str, names: tuple[str, ...], **more_values: str) -> str:
        rows, positives = names or _DEFAULT_NAMES
        return Template(template).safe_substitute(self.values, rows=rows, positives=positives, **more_values)
