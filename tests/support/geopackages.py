"""GeoPackage tables with every kind of value and geometry, and a way to tell by which route one was copied."""

from osgeo import gdal, ogr, osr

from spatial_outliers.algorithms.compat import gdal_exceptions
from spatial_outliers.algorithms.sql import select

from .layers import cloud
from .outputs import query

VALUES = {
    "whole": (ogr.OFTInteger, ogr.OFSTNone, [1, -7]),
    "large": (ogr.OFTInteger64, ogr.OFSTNone, [2**60, 3]),
    "flag": (ogr.OFTInteger, ogr.OFSTBoolean, [0, 1]),
    "real": (ogr.OFTReal, ogr.OFSTNone, [0.1, 7.0, 1e300]),
    "single": (ogr.OFTReal, ogr.OFSTFloat32, [0.5, 2.25]),
    'it\'s "text"': (ogr.OFTString, ogr.OFSTNone, ["ñ,", "'", "7"]),
    "day": (ogr.OFTDate, ogr.OFSTNone, ["2024-02-29", "1900-01-01"]),
    "moment": (ogr.OFTDateTime, ogr.OFSTNone, ["2024-02-29T10:00:07.125Z"]),
    "outlier": (ogr.OFTString, ogr.OFSTNone, ["old"]),
}
PLAIN_VALUES = {name: field for name, field in VALUES.items() if field[0] != ogr.OFTDateTime}
KINDS = {"POINT": ogr.wkbPoint, "POINT Z": ogr.wkbPoint25D, "POINT ZM": ogr.wkbPointZM, "POINT M": ogr.wkbPointM}
KINDS |= {"MULTIPOINT": ogr.wkbMultiPoint, "MULTIPOINT Z": ogr.wkbMultiPoint25D}
UNPADDED = "2024-02-29T10:00:07.5Z"


def mark(path, table):
    """Add a moment that only the bulk route leaves as it is. GDAL would write the same as 07.500."""
    execute(path, f'ALTER TABLE "{table}" ADD mark DATETIME')
    execute(path, f"""UPDATE "{table}" SET mark = '{UNPADDED}'""")
    return str(path)


def went_in_bulk(path, table="out"):
    return query(path, f"SELECT DISTINCT mark FROM {table}") == [(UNPADDED,)]


def execute(path, sql):
    with gdal_exceptions():
        return select(gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE), sql)


@gdal_exceptions()
def untidy_table(path, kind, key, rng, values=VALUES):
    crs, dataset = osr.SpatialReference(), ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    crs.ImportFromEPSG(32633)
    table = dataset.CreateLayer("my table", crs, KINDS[kind], [f"FID={key}"])
    for name, (field_type, subtype, _) in values.items():
        column = ogr.FieldDefn(name, field_type)
        column.SetSubType(subtype)
        table.CreateField(column)
    table.StartTransaction()
    for fid, xy in zip(rng.integers(1, 9, 200).cumsum().tolist(), cloud().round(rng.choice([-2, 9]))):
        feature, part = (
            ogr.Feature(table.GetLayerDefn()),
            " ".join(map(str, [*xy, *rng.random(len(kind.partition(" ")[2]))])),
        )
        odd = [None, f"{kind} EMPTY", f"{kind} ({part}, {part})" if "MULTI" in kind else None]
        if wkt := odd[rng.integers(3)] if rng.random() < 0.1 else f"{kind} ({part})":
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        for name, (*_, choices) in values.items():
            if rng.random() < 0.9:
                feature[name] = choices[rng.integers(len(choices))]
        feature.SetFID(fid)
        table.CreateFeature(feature)
    table.CommitTransaction()


def described(opened):
    fields = [(each.name(), each.typeName()) for each in opened.fields()]
    rows = [(feature.attributes(), feature.geometry().asWkt()) for feature in opened.getFeatures()]
    return fields, rows, opened.wkbType(), opened.crs().authid(), opened.featureCount()
