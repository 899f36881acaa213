"""The look of misplaced records, and the table, form and map tip with which to review them."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from qgis.core import (
    QgsAttributeEditorContainer,
    QgsAttributeEditorField,
    QgsEditFormConfig,
    QgsEditorWidgetSetup,
    QgsExpression,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsVectorLayer,
)

from ...core.misplaced import Cause, Misplaced
from ...language import tr
from ...report.palette import BLUE, DARK_ORANGE, INK
from ..output.saved_styles import Style
from .markers import categorize, outlier_marker, unflagged

# What QGIS's drop-down stores as NULL.
NO_CHOICE = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"
IN_FORM = ("OUT_NOTE", "DECISION", "FIX_X", "FIX_Y")


def for_review(found: Misplaced, names: dict[str, str]) -> Style:
    """`names` are those that our fields really got."""
    return partial(_prepare_for_review, names=names, causes=found.present_causes())


def _prepare_for_review(map_layer: QgsMapLayer, names: dict[str, str], causes: list[Cause]) -> None:
    layer = cast(QgsVectorLayer, map_layer)
    quoted = {ours: QgsExpression.quotedColumnRef(name) for ours, name in names.items()}
    decisions = {"keep": tr("Keep"), "move": tr("Move to the proposed place"), "remove": tr("Remove")}
    line = "make_line(centroid($geometry), make_point({FIX_X}, {FIX_Y}))".format(**quoted)
    markers = {cause.code: outlier_marker(cause.about.marker) for cause in causes}
    markers |= {"keep": outlier_marker(colour="white"), "move": outlier_marker(colour=BLUE)}
    markers["remove"] = outlier_marker("cross_fill", INK)
    markers["remove"].setAngle(45)
    for code in ("move", *(cause.code for cause in causes if cause.about.can_have_fix)):
        _add_line(markers[code], line)
    labels = {cause.code: cause.about.title() for cause in causes}
    labels |= {"keep": tr("Decided: keep"), "move": tr("Decided: move"), "remove": tr("Decided: remove")}
    kind = "coalesce(nullif(lower(trim({DECISION})), ''), {OUT_CAUSE}, if({OUTLIER} = 0, 'inlier', NULL))"
    classes = [(code, markers[code], label) for code, label in labels.items()]
    categorize(layer, kind.format(**quoted), [*classes, *unflagged("inlier")])
    # A note may quote a group's name, which must not be taken for HTML.
    layer.setMapTipTemplate(f"[% replace({quoted['OUT_NOTE']}, array('&', '<'), array('&amp;', '&lt;')) %]")
    table = layer.attributeTableConfig()
    table.setSortExpression("if({OUTLIER} = 1, -coalesce({OUT_DIST}, 1e15), 1)".format(**quoted))
    table.update(layer.fields())
    table.setColumns(sorted(table.columns(), key=lambda column: column.name not in map(names.get, IN_FORM[:2])))
    table.setColumnWidth([column.name for column in table.columns()].index(names["OUT_NOTE"]), 520)
    layer.setAttributeTableConfig(table)

    fields = layer.fields()
    first = [fields.lookupField(names[ours]) for ours in IN_FORM]
    choices = [{"": NO_CHOICE}, *({label: code} for code, label in decisions.items())]
    layer.setEditorWidgetSetup(first[0], QgsEditorWidgetSetup("TextEdit", {"IsMultiline": True}))
    layer.setEditorWidgetSetup(first[1], QgsEditorWidgetSetup("ValueMap", {"map": choices}))
    form: Any = layer.editFormConfig()
    form.setLayout(QgsEditFormConfig.EditorLayout.TabLayout)  # type: ignore[attr-defined]
    form.setReadOnly(first[0], True)
    form.clearTabs()
    for title, indices in ((tr("Finding"), first), (tr("Record"), sorted({*range(fields.count())} - {*first}))):
        box = QgsAttributeEditorContainer(title, form.invisibleRootContainer())
        for index in indices:
            box.addChildElement(QgsAttributeEditorField(fields.at(index).name(), index, box))
        form.addTab(box)
    layer.setEditFormConfig(form)


def _add_line(marker: QgsMarkerSymbol, expression: str) -> None:
    line: Any = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": expression, "SymbolType": "Line"})
    line.setSubSymbol(QgsLineSymbol.createSimple({"color": DARK_ORANGE, "width": "0.15"}))
    line.setRenderingPass(2)
    marker.insertSymbolLayer(0, line)
