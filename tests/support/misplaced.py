"""Tables for the tests of misplaced records, and a way to judge them without pandas or QGIS."""

import numpy as np

from spatial_outliers.core import WGS84
from spatial_outliers.core.misplaced import Background, MisplacedDetector, TextColumn, Towns, find_misplaced
from spatial_outliers.core.records import Records
from spatial_outliers.core.space.metric import Crs

DEGREES = Crs("degrees", "wkt", ellipsoid=WGS84)
# Nearly true to scale around 90° E, 23° N, with the false easting of a UTM zone.
ZONE = Crs("zone", "wkt", ellipsoid=WGS84, base=DEGREES)
SCALE = np.array([102_500, 110_700])
SHIFT = np.array([500_000 - 90 * 102_500, 0])
OSLO = (10.5, 59.9)
LIMA = (-76.9, -12.1)
MILDURA = (142.5, -32.6)


def transform(xy, source, target):
    if source == target:
        return xy
    return (xy - SHIFT) / SCALE if target == DEGREES else xy * SCALE + SHIFT


def text_column(name, values):
    distinct, codes = np.unique(np.array(values, str), return_inverse=True)
    return TextColumn(name, distinct.tolist(), codes.astype(np.int32))


def find(
    xy, labels=None, crs=DEGREES, distances="automatic", columns=None, gazetteers=(), with_towns=False, **settings
):
    """`labels` are the groups, and `columns` a dictionary of the table's other columns."""
    records = Records.of(np.array(xy, float), crs=crs)
    if labels is not None:
        distinct = list(dict.fromkeys(labels))
        records = records.grouped("kind", distinct, np.array(list(map(distinct.index, labels))))
    texts = [text_column(*column) for column in (columns or {}).items()]
    background = Background(texts, gazetteers=gazetteers, towns=Towns(crs) if with_towns else None)
    return find_misplaced(MisplacedDetector(**settings), records, distances, transform, background)


def causes(found):
    """By row, also for the inliers that have one."""
    return {row: code for row, code in enumerate(found.cause_codes()) if code}


def first(count, cause):
    return dict.fromkeys(range(count), cause)


def town(count, centre=OSLO, width=0.1, seed=0):
    return centre + (np.random.default_rng(seed).random((count, 2)) - 0.5) * width


def towns(centres, count, width=0.1, seed=0):
    """Records in turn from each of the towns in a dictionary, with six decimals; and the name of each one's town."""
    turns = np.arange(count) % len(centres)
    xy = town(count, np.array(list(centres.values()))[turns], width, seed)
    return xy.round(6), np.array(list(centres), object)[turns]


def squares(count=3000, centre=(23, 43), across=3):
    """A region 6° wide, cut into squares that border each other; and the number of each record's square."""
    xy = town(count, centre, 6).round(6)
    return xy, square_of(xy, centre, across)


def square_of(xy, centre=(23, 43), across=3):
    cells = np.clip((np.asarray(xy) - centre + 3) * across // 6, 0, across - 1)
    return (cells @ [1, across]).astype(int)
