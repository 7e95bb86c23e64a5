"""Charts as files."""

import json

from fastlift.report.document import Spec


def as_json(spec: Spec) -> bytes:
    """Write a spec as JSON. With "<" escaped, it can be pasted into a script element whatever its names hold."""
    return json.dumps(spec, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c").encode()


def as_svg(spec: Spec) -> bytes:
    """Draw a chart as SVG, without fetching anything that its spec may point to."""
    import vl_convert

    return str(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])).encode()


def as_png(spec: Spec) -> bytes:
    """Draw a chart as PNG at twice its size, without fetching anything that its spec may point to."""
    import vl_convert

    return bytes(vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[]))
