"""The menu that switches a chart between the pooled rows and its segments.

A spec holds the data of all groups, and each datum has its group under `pick`. The menu sets the Vega parameter
`segment` to a group. The pooled rows are group 0, so in a Vega expression `!segment` means that they are chosen, and
`!datum.pick` that a datum is theirs.
"""

from collections.abc import Mapping

from fastlift.report.document import Spec

IS_OF_CHOSEN_GROUP = "datum.pick == segment"


def with_menu(
    spec: Spec, group_names: Mapping[int, str], chosen_group: int, is_drawn: str = IS_OF_CHOSEN_GROUP
) -> Spec:
    """Add the menu to a spec.

    Args:
        spec: A layer of it that has data of its own, with a `pick`, is changed in place to follow the menu.
        group_names: The menu's entries, by group.
        chosen_group: The entry that the menu opens on.
        is_drawn: A Vega expression that filters the chart's main data.
    """
    for layer in spec.get("layer", []):
        if _has_data_by_group(layer):
            layer["transform"] = [{"filter": IS_OF_CHOSEN_GROUP}]
    menu = {"input": "select", "name": "Segment ", "options": list(group_names), "labels": list(group_names.values())}
    parameter = {"name": "segment", "value": chosen_group, "bind": menu}
    return spec | {"params": [parameter], "transform": [{"filter": is_drawn}]}


def _has_data_by_group(layer: Spec) -> bool:
    if "data" not in layer:
        return False
    data = layer["data"]["values"]
    return bool(data) and "pick" in data[0]
