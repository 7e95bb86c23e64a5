"""A spec as an Altair chart, which a notebook shows and composes."""

from typing import Any

import altair as alt

from fastlift.report.document import Spec


def to_altair(spec: Spec) -> Any:
    """Convert a spec that this package made. It knows only the parts of Vega-Lite that those specs use."""
    # Validating each part as it is made takes longer than a small run. The tests validate the whole.
    with alt.utils.schemapi.debug_mode(False):
        return _chart(spec)


def _chart(spec: Spec) -> Any:
    """Convert a single layer, a chart of layers, or a stack of such charts."""
    properties = dict(spec)
    properties.pop("$schema", None)
    parameters = properties.pop("params", [])
    if "data" in properties:
        properties["data"] = alt.InlineData(**properties["data"])

    chart: Any
    if "mark" in properties:
        encoding = alt.FacetedEncoding(**properties.pop("encoding"))
        chart = alt.Chart(encoding=encoding, **properties)
    elif "layer" in properties:
        layers = [_chart(layer) for layer in properties.pop("layer")]
        chart = alt.LayerChart(layer=layers, **properties)
    else:
        panels = [_chart(panel) for panel in properties.pop("vconcat")]
        chart = alt.VConcatChart(vconcat=panels, **properties)
    return chart.add_params(*map(_parameter, parameters))


def _parameter(spec: Spec) -> alt.Parameter:
    """Convert the selection that a click in the legend makes, or the menu of segments."""
    if "select" in spec:
        return alt.selection_point(spec["name"], fields=spec["select"]["fields"], bind=spec["bind"])
    return alt.param(spec["name"], value=spec["value"], bind=alt.BindRadioSelect(**spec["bind"]))
