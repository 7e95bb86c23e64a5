"""Every option, declared once. The flags, the config keys and the recorded command all come from these classes."""

from fastlift.options.analysis import BIN_OPTIONS, Options
from fastlift.options.commands import CheckLimits, Delivery, Selection, Sources, flags_of
from fastlift.options.flags import Flag, OptionSet
from fastlift.options.values import Depth, Location, Names, Numbers, as_list, flag_of

__all__ = [
    "BIN_OPTIONS",
    "CheckLimits",
    "Delivery",
    "Depth",
    "Flag",
    "Location",
    "Names",
    "Numbers",
    "OptionSet",
    "Options",
    "Selection",
    "Sources",
    "as_list",
    "flag_of",
    "flags_of",
]
