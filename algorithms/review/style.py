"""The look of misplaced records, and the table, form and map tip with which to review them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import (
    QgsAttributeEditorContainer,
    QgsAttributeEditorField,
    QgsEditFormConfig,
    QgsEditorWidgetSetup,
    QgsExpression,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsProperty,
    QgsRectangle,
    QgsVectorLayer,
)

from ...language import tr
from ...report.palette import BLUE, DARK_ORANGE, INK, LIGHT_GREY, ORANGE
from ..styles import PROPERTIES, Category, Names, categorize, outlier_marker, unflagged
from ..write.stage import Style
from ..write.table import Table
from .fields import decision_labels

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ...core.misplaced import Cause, Misplaced

NO_CHOICE = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"  # what QGIS's drop-down stores as NULL
FIRST_IN_TABLE = {"OUT_NOTE": 520, "DECISION": 190, "OUT_COMMENT": 190}  # with their widths in pixels
FIRST_IN_FORM = ("OUT_NOTE", "DECISION", "OUT_COMMENT", "FIX_X", "FIX_Y", "FIX_CRS")

DECIDED_COLOURS = {"keep": "white", "move": BLUE, "blank": LIGHT_GREY, "remove": INK}
# A marker that depends on a field is drawn several times as slowly, so more inliers than this do not show a decision.
MOST_INLIERS_TO_COLOUR = 100_000


def for_review(
    found: Misplaced, table: Table, is_written: np.ndarray, name_field: str, has_earlier_work: bool
) -> Style:
    """For the table that holds the written rows. `name_field` names the records, if the table has such a field."""
    causes = [cause for cause in found.present_causes() if (found.causes[is_written] == cause).any()]
    is_judged = found.records.usable[is_written & (found.causes == 0)]  # of the rows without a cause
    unflagged_counts = int(is_judged.sum()), int((~is_judged).sum())
    names, extent = table.added, table.extent

    def style(layer: Any) -> None:
        _set_markers(layer, names, causes, unflagged_counts)
        _set_table(layer, names, name_field, has_earlier_work)
        _set_form(layer, names)
        if name_field in layer.fields().names():
            layer.setDisplayExpression(QgsExpression.quotedColumnRef(name_field))
        # A note may quote a group's name, which must not be taken for HTML.
        tip = "[% replace({OUT_NOTE}, array('&', '<'), array('&amp;', '&lt;')) %]"
        layer.setMapTipTemplate(_with_fields(tip, names))
        # The map opens on the records that are on the globe, unless the format has put them in another CRS.
        if extent and layer.featureCount() and layer.extent().buffered(1e-6).contains(QgsRectangle(*extent)):
            layer.setExtent(QgsRectangle(*extent))

    return style


def _with_fields(expression: str, names: Names) -> str:
    return expression.format(**{ours: QgsExpression.quotedColumnRef(name) for ours, name in names.items()})


def _set_markers(layer: QgsVectorLayer, names: Names, causes: list[Cause], unflagged_counts: tuple[int, int]) -> None:
    """The shape shows the cause. The colour is orange until the record is decided, and then shows the decision."""
    categories: list[Category] = []
    for cause in causes:
        colour, size = (ORANGE, 2.8) if cause.about.is_error else (LIGHT_GREY, 1.8)
        marker = outlier_marker(cause.about.marker, colour, size)
        _show_decision(marker, names)
        _add_line_to_fix(marker, names)
        categories.append((cause.code, marker, cause.about.title()))
    for count, (value, marker, label) in zip(unflagged_counts, unflagged("inlier")):
        if 0 < count <= MOST_INLIERS_TO_COLOUR:
            _show_decision(marker, names)
            growing = f"if(trim({{DECISION}}) <> '', 2.8, {marker.size()})"
            marker.setDataDefinedSize(QgsProperty.fromExpression(_with_fields(growing, names)))
        if count:
            categories.append((value, marker, label))
    cause_or_verdict = _with_fields("coalesce({OUT_CAUSE}, if({OUTLIER} = 0, 'inlier', NULL))", names)
    categorize(layer, cause_or_verdict, categories, always_marked=True)


def _show_decision(marker: QgsMarkerSymbol, names: Names) -> None:
    # Without an outline, white would hide the record.
    has_outline = marker.symbolLayer(0).properties()["outline_style"] != "no"
    colours = DECIDED_COLOURS if has_outline else DECIDED_COLOURS | {"keep": LIGHT_GREY}
    cases = " ".join(f"WHEN lower(trim({{DECISION}})) = '{word}' THEN '{colours[word]}'" for word in colours)
    colour = QgsProperty.fromExpression(_with_fields(f"CASE {cases} END", names))
    marker.symbolLayer(0).setDataDefinedProperty(PROPERTIES.PropertyFillColor, colour)


def _add_line_to_fix(marker: QgsMarkerSymbol, names: Names) -> None:
    fix = "make_point({FIX_X}, {FIX_Y})"
    in_layer = f"coalesce(try(transform({fix}, {{FIX_CRS}}, @layer_crs)), {fix})"
    is_open = "coalesce(lower(trim({DECISION})), '') IN ('', 'move')"
    expression = f"if({{FIX_X}} IS NOT NULL AND {is_open}, make_line(centroid($geometry), {in_layer}), NULL)"
    settings = {"geometryModifier": _with_fields(expression, names), "SymbolType": "Line"}
    line: Any = QgsGeometryGeneratorSymbolLayer.create(settings)
    line.setSubSymbol(QgsLineSymbol.createSimple({"color": DARK_ORANGE, "width": "0.15"}))
    line.setRenderingPass(2)
    marker.insertSymbolLayer(0, line)


def _set_table(layer: QgsVectorLayer, names: Names, name_field: str, has_earlier_work: bool) -> None:
    """It starts with the outliers, the worst finding first. Those that are decided already come after the rest."""
    is_open = "{OUTLIER} = 1 AND {DECISION} IS NULL" if has_earlier_work else "{OUTLIER} = 1"
    # QGIS sorts wrongly by an expression that gives whole numbers for some rows and real ones for others.
    order = f"to_real(coalesce({{FINDING}}, 1e10) + if({is_open}, 0, 1e9))"
    table = layer.attributeTableConfig()
    table.setSortExpression(_with_fields(order, names))
    table.update(layer.fields())
    widths = {names[ours]: width for ours, width in FIRST_IN_TABLE.items()}
    columns = sorted(table.columns(), key=lambda column: (column.name != name_field, column.name not in widths))
    for column in columns:
        if column.name == names["OUT_ORIGIN"]:
            column.hidden = True
        column.width = widths.get(str(column.name), column.width)
    table.setColumns(columns)
    layer.setAttributeTableConfig(table)


def _set_form(layer: QgsVectorLayer, names: Names) -> None:
    fields = layer.fields()
    index = {ours: fields.lookupField(name) for ours, name in names.items()}
    choices = [{"": NO_CHOICE}, *({label: code} for code, label in decision_labels().items())]
    layer.setEditorWidgetSetup(index["OUT_NOTE"], QgsEditorWidgetSetup("TextEdit", {"IsMultiline": True}))
    layer.setEditorWidgetSetup(index["DECISION"], QgsEditorWidgetSetup("ValueMap", {"map": choices}))

    form: Any = layer.editFormConfig()
    form.setLayout(QgsEditFormConfig.EditorLayout.TabLayout)  # type: ignore[attr-defined]
    form.setReadOnly(index["OUT_NOTE"], True)
    form.setReadOnly(index["OUT_ORIGIN"], True)
    form.clearTabs()
    first = [index[ours] for ours in FIRST_IN_FORM]
    rest = [each for each in range(fields.count()) if each not in (*first, index["OUT_ORIGIN"])]
    for title, indices in ((tr("Finding"), first), (tr("Record"), rest)):
        box = QgsAttributeEditorContainer(title, form.invisibleRootContainer())
        for each in indices:
            box.addChildElement(QgsAttributeEditorField(fields.at(each).name(), each, box))
        form.addTab(box)
    layer.setEditFormConfig(form)
