"""Turn the declared options into Typer's parameters. All default to None, so that a config file can fill them."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from fastlift.options import Flag, flag_of, flags_of

Command = Callable[[dict[str, Any]], None]  # takes what was given, by keyword

_SHORT_SWITCHES = {"quiet": "-q"}


def with_flags(command: Command, *, argument: str, metavar: str, help: str) -> Callable[..., None]:
    """Wrap a command in a function whose signature lists its flags, which is where Typer looks for them.

    Args:
        command: Its name says which options it takes, and its docstring is its help.
        argument: The keyword under which it gets the positional arguments, as a list.
        metavar: What stands for those in `--help`.
        help: Their line in `--help`.
    """

    def call(**parsed: Any) -> None:
        given = {name: typed for name, typed in parsed.items() if typed not in (None, [])}
        command(given)

    positional = Annotated[list[str] | None, typer.Argument(metavar=metavar, help=help, show_default=False)]
    annotations: dict[str, Any] = {argument: positional}
    for name, flag in flags_of(command.__name__).items():
        annotations[name] = _annotation(name, flag)
    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in annotations.items()
    ]
    call.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = annotations
    call.__name__ = command.__name__
    call.__doc__ = command.__doc__
    return call


def _annotation(name: str, flag: Flag) -> Any:
    """Describe one option to Typer. A value stays text, for the option's own parser to read."""
    help_settings: dict[str, Any] = {"help": flag.help, "rich_help_panel": flag.panel, "show_default": False}
    if flag.is_switch:
        return Annotated[bool | None, typer.Option(*_switch_spellings(name), **help_settings)]
    typer_option = typer.Option(flag_of(name), metavar=flag.metavar, **help_settings)
    if flag.is_repeatable:
        return Annotated[list[str] | None, typer_option]
    return Annotated[str | None, typer_option]


def _switch_spellings(name: str) -> list[str]:
    if name in _SHORT_SWITCHES:
        return [flag_of(name), _SHORT_SWITCHES[name]]
    # A config file may turn a switch on, so the command line must be able to turn it off.
    turn_off = flag_of(f"no_{name}")
    return [f"{flag_of(name)}/{turn_off}"]
