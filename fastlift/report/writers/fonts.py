"""Notice when PNG export has no font for a name."""

from collections.abc import Iterable

from fastlift.text import listed

_UNASSIGNED = "\U000d0000"
_END_OF_LATIN = 0x250  # the characters before it are taken to have a font
_BLOCK_SIZE = 128  # one character of each such block of Unicode stands for its script
_MOST_SAMPLES = 20


def font_warning(names: Iterable[str]) -> str | None:
    """Return a warning if no installed font can draw some character of these names."""
    samples = _samples_of_scripts(names)
    if not samples:
        return None
    # A character without a font is drawn exactly like one that Unicode has not assigned.
    box = _drawn(_UNASSIGNED)
    lacking = [character for character in samples if _drawn(character) == box]
    if not lacking:
        return None
    return (
        f"No installed font has {listed(lacking)}, so the PNG files show boxes. Install the Noto fonts "
        "(on Debian: apt install fonts-noto fonts-noto-cjk), or use --report svg."
    )


def _samples_of_scripts(names: Iterable[str]) -> list[str]:
    sample_by_block = {}
    for name in names:
        for character in name:
            if ord(character) >= _END_OF_LATIN and not character.isspace():
                sample_by_block[ord(character) // _BLOCK_SIZE] = character
    return list(sample_by_block.values())[:_MOST_SAMPLES]


def _drawn(character: str) -> bytes:
    import vl_convert

    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><text y="18" font-family="sans-serif">'
    return bytes(vl_convert.svg_to_png(f"{opening}&#{ord(character)};</text></svg>"))
