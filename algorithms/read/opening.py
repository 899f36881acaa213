"""Opening an input: choosing its reader, and refusing a file that QGIS would misread without a word."""

from __future__ import annotations

import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from osgeo import gdal, ogr
from qgis.core import QgsMapLayerStore, QgsProcessingContext, QgsVectorLayer, QgsWkbTypes
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...language import number, shortened, tr
from .. import sql
from ..compat import QgsProcessingException, gdal_exceptions
from ..tables import TableError
from ..tables.finding import Cells
from ..tables.numbers import WKT
from ..tables.text_file import SUFFIXES, StoredFile, TextFile, codec_name
from .layer_source import LayerSource
from .source import WORKBOOK_DRIVERS, Source
from .table_source import Sheet, TextLayer, TextSource, rows_above_values

POINT_DRIVERS = ("GPX", "KML", "LIBKML")  # their files may have points in several layers
GPX_POINTS = ("track_points", "waypoints", "route_points")  # the first of these layers that has any is read
LAYER_SUFFIXES = (".shp", ".tab", ".mif", ".gdbtable", ".gpkg", ".geojson")  # a text file in their zip is a note
DBF_SIZES = struct.Struct("<4xIHH")  # how a .dbf starts: its number of rows, the bytes of its header and of a row


@dataclass(frozen=True)
class Opener:
    definition: object  # the parameter's value, which may ask for the selection, a filter or a limit
    context: QgsProcessingContext
    encoding: str  # of a text file; empty for UTF-8, or for what its layer was loaded with
    wanted: list[str]  # names that the header of a table is known to have

    def text_file(self, address: str | Path) -> Source | None:
        """The source at this path, if it is a text file that needs nothing of QGIS. That is much quicker to open."""
        stored = self.table_at(address)
        if stored is None or _has_types(stored):
            return None
        file = TextFile(stored.address, self.encoding or "utf-8", self.wanted)
        has_own_crs = stored.has_beside(".prj") and _wkt_columns(file)
        if has_own_crs or _has_shapes(file) or getattr(self.definition, "filterExpression", None):
            return None
        return TextSource(file, None, getattr(self.definition, "featureLimit", -1))

    def layer(self, layer: QgsVectorLayer) -> Source:
        view = LayerSource(layer, self.definition, self.context)
        if view.driver == "CSV":
            return self._text_layer(view)
        if view.driver in WORKBOOK_DRIVERS and view.path and not view.is_reshaped:
            return self._sheet(view)
        if layer.providerType() == "delimitedtext":
            source = self._with_every_row(view) if view.is_as_stored else view
            mark = "," if re.search("decimalPoint=(,|%2C)", layer.source()) else "."
            with suppress(TableError):  # QGIS reads the rows, so only the form of a CSV output depends on this
                source.form = TextFile(str(view.stores[0].path), view.encoding).form._replace(decimal_mark=mark)
            return source
        is_whole_file = view.driver in POINT_DRIVERS and not (view.sheet or layer.subsetString())
        if is_whole_file and (self._is_opened_for_the_run(layer) or not layer.featureCount()):
            return self._points(view)
        return view

    def table_at(self, address: str | Path) -> StoredFile | None:
        """The file on disk if it is a text table. Of a zip that holds no layer, the table that has coordinates."""
        stored = StoredFile(address)
        files = stored.contents() if stored.path else []
        tables = [file for file in files if file.suffix in SUFFIXES]
        if not tables or any(file.suffix in LAYER_SUFFIXES for file in files):
            return None
        if len(tables) > 1:
            tables = list(filter(self._has_coordinates, tables)) or tables
        if len(tables) > 1:
            message = tr(
                "“{file}” holds several tables that could be meant: {tables}. Unpack the one that you want and choose "
                "it, or add its name to the path, as in {example}."
            )
            names = ", ".join(sorted(table.member for table in tables))
            example = tables[0].short_address
            raise QgsProcessingException(message.format(file=stored.name, tables=names, example=example))
        return tables[0]

    def _has_coordinates(self, stored: StoredFile) -> bool:
        """Even if its encoding is wrong, which is refused later, since another table must not be taken instead."""
        for encoding in (self.encoding or "utf-8", "latin-1"):
            with suppress(TableError):
                return TextFile(stored.address, encoding, self.wanted).has_coordinates
        return False

    def _is_opened_for_the_run(self, layer: QgsVectorLayer) -> bool:
        return cast(QgsMapLayerStore, self.context.temporaryLayerStore()).mapLayer(layer.id()) is not None

    def _sheet(self, view: LayerSource) -> Source:
        """Unless a sheet was chosen, the first one that has coordinates."""
        first = Sheet(self.wanted, view.layer, self.definition, self.context)
        if first.has_coordinates or view.sheet or not view.is_plain:
            return first
        dataset, _ = view.as_stored()
        layers = (_part(view, f"layername={part.GetName()}") for part in _parts(dataset)[1:])
        sheets = (Sheet(self.wanted, layer, None, self.context) for layer in layers)
        return next((sheet for sheet in sheets if sheet.has_coordinates), first)

    def _points(self, view: LayerSource) -> Source:
        """QGIS opens just the waypoints of a GPX file, and the first folder of a KML file. Others may have more."""
        dataset, opened = view.as_stored()
        names = [part.GetName() for part in _parts(dataset) if any(map(_is_point, part))]
        if names in ([], [opened.GetName()]):
            return view
        if view.driver == "GPX":
            return LayerSource(_part(view, f"layername={names[0]}"), self.definition, self.context)
        folders = _part(view, "subset=" + " UNION ALL ".join(map(_select, names)))
        # An old GDAL rejects the query if a name has a backslash. The log then names the folders that are left out.
        return LayerSource(folders, self.definition, self.context) if folders.subsetString() else view

    def _with_every_row(self, view: LayerSource) -> Source:
        """QGIS leaves out a row of delimited text whose coordinates it cannot read. Without geometry, it keeps all."""
        options = QUrlQuery(QUrl.fromEncoded(view.layer.source().encode()))
        if view.wkb_type != QgsWkbTypes.Type.Point or not options.hasQueryItem("xField"):
            return view
        address = re.sub(r"(?<=[?&])([xy]Field|geomType)=[^&]*", "geomType=none", view.layer.source())
        table = QgsVectorLayer(address, view.name, "delimitedtext")
        if table.featureCount() <= view.layer.featureCount():
            return view
        whole = LayerSource(table, None, self.context)
        decoded = QUrl.ComponentFormattingOption.FullyDecoded
        whole.coordinate_fields = [options.queryItemValue(name, decoded) for name in ("xField", "yField")]
        whole.crs = view.crs
        return whole

    def _text_layer(self, view: LayerSource) -> Source:
        """Our own reader, unless the layer adds something to the file."""
        layer = view.layer
        (stored,) = _text_files_of(view)
        file = TextFile(stored.address, self.encoding or view.encoding, self.wanted)
        has_types = _has_types(stored)
        is_meant = has_types or layer.crs().isValid() or layer.isModified()
        has_geometry = layer.isSpatial() and (is_meant or _has_shapes(file))
        is_another_table = has_geometry or view.is_reshaped
        if view.is_as_stored and not (has_types or is_another_table):
            return TextSource(file, view)
        if self._is_opened_for_the_run(layer):
            layer.setProviderEncoding(file.encoding)
            view = LayerSource(layer, self.definition, self.context)
        if codec_name(view.encoding) != file.encoding:
            message = tr(
                "QGIS reads “{layer}” as {seen} text, not as {encoding}. Set the encoding under Source in the layer's "
                "properties, or choose the file itself, with no selection, filter, edit or join."
            )
            raise QgsProcessingException(message.format(layer=view.name, seen=view.encoding, encoding=file.encoding))
        return view if is_another_table else TextLayer(file, layer, self.definition, self.context)


def check_file(source: Source) -> list[str]:
    """Refuse a file that is cut short or would be misread. Returns remarks for the log on what is left unread."""
    if source.path and source.driver == "ESRI Shapefile":
        for dbf in filter(Path.exists, map(source.path.with_suffix, (".dbf", ".DBF"))):
            _check_length(dbf)
    elif isinstance(source, TextLayer):
        _check_rows(source.file)
    elif isinstance(source, LayerSource) and source.driver in ("CSV", "GTFS", "OGR_VRT"):
        # A VRT does not say how its files are encoded, and any bytes will do for counting rows.
        encoding = source.encoding if source.driver == "CSV" else "latin-1"
        for stored in _text_files_of(source):
            _check_rows(TextFile(stored.address, encoding))
    return [*_remarks_on_title(source), *remarks_on_parts(source)]


def remarks_on_parts(source: Source) -> list[str]:
    """Names the parts of the file that were not read. Those of a database are rightly left alone."""
    has_parts = source.driver in (*WORKBOOK_DRIVERS, *POINT_DRIVERS, "GML")
    if not (has_parts and isinstance(source, LayerSource) and source.path):
        return []
    dataset, opened = source.as_stored()
    names = [part.GetName() for part in _parts(dataset)]
    read = [name for name in names if _select(name) in source.query] or [opened.GetName()]
    others = ", ".join(name for name in names if name not in read)
    remark = tr("Only “{sheet}” was read from “{file}”. Left out: {others}. To read one, add |layername=NAME.")
    return [remark.format(sheet=" + ".join(read), file=source.path.name, others=others)] if others else []


def _parts(dataset: gdal.Dataset) -> list[ogr.Layer]:
    """The sheets of a workbook, the folders of a KML file, or those layers of a GPX file that have points."""
    if dataset.GetDriver().ShortName == "GPX":
        return [part for part in map(dataset.GetLayer, GPX_POINTS) if part.GetFeatureCount()]
    return list(map(dataset.GetLayer, range(dataset.GetLayerCount())))


def _part(view: LayerSource, option: str) -> QgsVectorLayer:
    return QgsVectorLayer(f"{view.layer.source()}|{option}", view.name, "ogr")


def _select(name: str) -> str:
    """A whole layer, in GDAL's own dialect of SQL."""
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return sql.statement("SELECT * FROM {layer}", layer=sql.Sql(f'"{escaped}"'))


def _is_point(row: ogr.Feature) -> bool:
    return row.geometry() is not None and row.geometry().GetDimension() == 0


def _text_files_of(view: LayerSource) -> list[StoredFile]:
    """Those that GDAL's reader of CSV reads for this layer."""
    dataset, table = view.as_stored()
    if view.driver == "OGR_VRT":
        return [file for file in map(StoredFile, dataset.GetFileList() or ()) if file.suffix in SUFFIXES]
    stored = StoredFile(view.address)
    named = [file for file in stored.contents() if file.suffix in SUFFIXES and file.stem == table.GetName()]
    if not named and view.driver == "CSV":
        return [stored]
    return sorted(named, key=lambda file: file.suffix)[:1]  # a .csv before a .txt


def _has_types(file: StoredFile) -> bool:
    """Whether a .csvt file beside it gives the types of its columns."""
    return file.suffix == ".csv" and file.has_beside(".csvt")


def _wkt_columns(file: TextFile) -> list[int]:
    """Those that GDAL makes geometries of. It opens no .txt file."""
    if file.stored.suffix == ".txt":
        return []
    return [column for column, name in enumerate(file.names) if name.upper() == "WKT" or name.startswith("_WKT")]


def _has_shapes(file: TextFile) -> bool:
    """Whether GDAL would find more in it than flat points."""
    points = map(WKT.fullmatch, Cells.of_rows(file.names, file.sample).with_digits(*_wkt_columns(file)))
    return not all(point and not point["more"].strip() for point in points)


@gdal_exceptions()
def _check_rows(file: TextFile) -> None:
    """Refuse a text file in which GDAL finds other rows than we do."""
    rows = file.count_rows()
    dataset = gdal.OpenEx(f"CSV:{file.stored.address}", gdal.OF_VECTOR)
    layer = dataset.GetLayer(0)
    with suppress(RuntimeError):  # at a quotation mark that is never closed; GDAL keeps its count up to there
        layer.GetFeatureCount()
    seen = layer.GetFeatureCount() - rows_above_values(file, [column.GetName() for column in layer.schema])
    if seen != rows:
        message = tr(
            "QGIS finds {seen} rows in “{file}”, which has {rows}: it misreads a quotation mark or the encoding. "
            "Choose the file itself, with no selection, filter, edit or join, or save it anew from a spreadsheet."
        )
        raise QgsProcessingException(message.format(seen=number(max(seen, 0)), file=file.name, rows=number(rows)))


def _check_length(dbf: Path) -> None:
    with dbf.open("rb") as file:
        start = file.read(DBF_SIZES.size)
    rows, header_bytes, row_bytes = DBF_SIZES.unpack(start.ljust(DBF_SIZES.size, b"\xff"))
    if dbf.stat().st_size < header_bytes + rows * row_bytes:
        raise QgsProcessingException(tr("“{file}” is cut short. Copy or export it again.").format(file=dbf.name))


def _remarks_on_title(source: Source) -> list[str]:
    if not source.title_rows:
        return []
    first_text = next((cell.strip() for row in source.title_rows for cell in row if cell.strip()), "")
    remark = tr("Rows above the header of “{layer}” that were passed over: {count}.")
    passed_over = remark.format(layer=source.name, count=number(len(source.title_rows)))
    start = tr("They begin with “{text}”.").format(text=shortened(first_text))
    return [f"{passed_over} {start}" if first_text else passed_over]
