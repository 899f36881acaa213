"""The look of misplaced records, and the table, form and map tip with which to review them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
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
    QgsProperty,
    QgsRectangle,
    QgsSymbolLayer,
    QgsVectorLayer,
)

from ...language import tr
from ...report.palette import BLUE, DARK_ORANGE, INK, LIGHT_GREY, ORANGE
from ..styles import categorize, outlier_marker, unflagged
from ..write.stage import Style
from ..write.table import Table
from .fields import decision_labels

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ...core.misplaced import Cause, Misplaced

NO_CHOICE = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"  # what QGIS's drop-down stores as NULL
FIRST_IN_TABLE = {"OUT_NOTE": 520, "DECISION": 190}  # with their widths in pixels
FIRST_IN_FORM = ("OUT_NOTE", "DECISION", "FIX_X", "FIX_Y", "FIX_CRS")

DECIDED_COLOURS = {"keep": "white", "move": BLUE, "blank": LIGHT_GREY, "remove": INK}
# A marker that depends on a field is drawn several times as slowly, so more inliers than this do not show a decision.
MOST_INLIERS_TO_COLOUR = 100_000
FILL_COLOUR = QgsSymbolLayer.Property.PropertyFillColor  # type: ignore[attr-defined]


def for_review(
    found: Misplaced, table: Table, is_written: np.ndarray, name_field: str, has_earlier_work: bool
) -> Style:
    """For the table that holds the written rows. `name_field` names the records, if the table has such a field."""
    codes = found.cause_codes()
    has_no_cause = is_written & ~codes.astype(bool)
    present = set(codes[is_written & ~has_no_cause])
    return _ReviewStyle(
        names=table.added,
        name_field=name_field,
        causes=[cause for cause in found.present_causes() if cause.code in present],
        inliers=int(np.count_nonzero(has_no_cause & found.records.usable)),
        not_judged=int(np.count_nonzero(has_no_cause & ~found.records.usable)),
        extent=table.extent,
        has_earlier_work=has_earlier_work,
    )


@dataclass(frozen=True)
class _ReviewStyle:
    names: dict[str, str]  # that our fields really got
    name_field: str
    causes: list[Cause]
    inliers: int
    not_judged: int
    extent: list[float] | None  # for the map to open on, if not on all the points
    has_earlier_work: bool

    def __call__(self, map_layer: QgsMapLayer) -> None:
        layer = cast(QgsVectorLayer, map_layer)
        self._set_markers(layer)
        self._set_table(layer)
        self._set_form(layer)
        if self.name_field in layer.fields().names():
            layer.setDisplayExpression(QgsExpression.quotedColumnRef(self.name_field))
        # A note may quote a group's name, which must not be taken for HTML.
        layer.setMapTipTemplate(self._with_fields("[% replace({OUT_NOTE}, array('&', '<'), array('&amp;', '&lt;')) %]"))
        if self.extent and layer.featureCount():
            _open_on(layer, QgsRectangle(*self.extent))

    def _with_fields(self, expression: str) -> str:
        return expression.format(**{ours: QgsExpression.quotedColumnRef(name) for ours, name in self.names.items()})

    def _set_markers(self, layer: QgsVectorLayer) -> None:
        """The shape shows the cause. The colour is orange until the record is decided, and then shows the decision."""
        classes: list[tuple[object, QgsMarkerSymbol, str]] = []
        for cause in self.causes:
            marker = outlier_marker(cause.about.marker, ORANGE if cause.about.is_error else LIGHT_GREY)
            if not cause.about.is_error:
                marker.setSize(1.8)
            self._show_decision(marker)
            self._add_line_to_fix(marker)
            classes.append((cause.code, marker, cause.about.title()))
        for count, (value, marker, label) in zip((self.inliers, self.not_judged), unflagged("inlier")):
            if 0 < count <= MOST_INLIERS_TO_COLOUR:
                self._show_decision(marker)
                size = f"if(trim({{DECISION}}) <> '', 2.8, {marker.size()})"
                marker.setDataDefinedSize(QgsProperty.fromExpression(self._with_fields(size)))
            if count:
                classes.append((value, marker, label))
        categorize(layer, self._with_fields("coalesce({OUT_CAUSE}, if({OUTLIER} = 0, 'inlier', NULL))"), classes)

    def _show_decision(self, marker: QgsMarkerSymbol) -> None:
        # Without an outline, white would hide the record.
        has_outline = marker.symbolLayer(0).properties()["outline_style"] != "no"
        colours = DECIDED_COLOURS if has_outline else DECIDED_COLOURS | {"keep": LIGHT_GREY}
        cases = " ".join(f"WHEN lower(trim({{DECISION}})) = '{word}' THEN '{colours[word]}'" for word in colours)
        colour = QgsProperty.fromExpression(self._with_fields(f"CASE {cases} END"))
        marker.symbolLayer(0).setDataDefinedProperty(FILL_COLOUR, colour)

    def _add_line_to_fix(self, marker: QgsMarkerSymbol) -> None:
        fix = "make_point({FIX_X}, {FIX_Y})"
        in_layer = f"coalesce(try(transform({fix}, {{FIX_CRS}}, @layer_crs)), {fix})"
        is_open = "coalesce(lower(trim({DECISION})), '') IN ('', 'move')"
        expression = f"if({{FIX_X}} IS NOT NULL AND {is_open}, make_line(centroid($geometry), {in_layer}), NULL)"
        settings = {"geometryModifier": self._with_fields(expression), "SymbolType": "Line"}
        line: Any = QgsGeometryGeneratorSymbolLayer.create(settings)
        line.setSubSymbol(QgsLineSymbol.createSimple({"color": DARK_ORANGE, "width": "0.15"}))
        line.setRenderingPass(2)
        marker.insertSymbolLayer(0, line)

    def _set_table(self, layer: QgsVectorLayer) -> None:
        """It starts with the outliers, the worst finding first. Those that are decided already come after the rest."""
        is_open = "{OUTLIER} = 1 AND {DECISION} IS NULL" if self.has_earlier_work else "{OUTLIER} = 1"
        # QGIS sorts wrongly by an expression that gives whole numbers for some rows and real ones for others.
        order = f"to_real(coalesce({{FINDING}}, 1e10) + if({is_open}, 0, 1e9))"
        table = layer.attributeTableConfig()
        table.setSortExpression(self._with_fields(order))
        table.update(layer.fields())
        widths = {self.names[ours]: width for ours, width in FIRST_IN_TABLE.items()}
        columns = sorted(
            table.columns(), key=lambda column: (column.name != self.name_field, column.name not in widths)
        )
        for column in columns:
            if column.name == self.names["OUT_ORIGIN"]:
                column.hidden = True
            column.width = widths.get(str(column.name), column.width)
        table.setColumns(columns)
        layer.setAttributeTableConfig(table)

    def _set_form(self, layer: QgsVectorLayer) -> None:
        fields = layer.fields()
        index = {ours: fields.lookupField(name) for ours, name in self.names.items()}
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


def _open_on(layer: QgsVectorLayer, box: QgsRectangle) -> None:
    """Make this the layer's extent, unless its format has put it in another CRS."""
    if layer.extent().buffered(1e-6).contains(box):
        layer.setExtent(box)
