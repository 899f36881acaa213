"""What every kind of evidence is given: the records, their main bodies, and the places that they name."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import progress
from ..records import Records, label_text
from .bodies.survey import Survey, survey
from .claims import Slack, Verdicts
from .ground import Ground
from .marks import has_zero, is_origin, rounding_steps
from .places.background import Background
from .places.column_search import place_columns
from .places.fellows import Fellows
from .places.locations import LocationIndex
from .places.members import AGREEMENT, Members
from .places.place_column import PlaceColumn
from .places.words import TextColumn
from .spots import Spots

# A stranger among other groups is only a suspect, so less of a distance will do than to accuse a record.
TERRITORY_REACH = 0.4


@dataclass(frozen=True, eq=False)
class Case:
    """Its arrays have an entry for each row of the records."""

    records: Records
    background: Background
    ground: Ground
    layer: Survey  # of all the records together
    by_group: Survey  # the same object if there are no groups
    locations: LocationIndex | None  # none if there are neither groups nor columns
    places: list[PlaceColumn]  # the coarsest first
    territories: PlaceColumn | None  # the groups, if each keeps to its own ground as states do
    rounding: np.ndarray  # the step to which a row is rounded, or 0
    verdicts: Verdicts  # from the evidence that has been heard so far

    @property
    def xy(self) -> np.ndarray:
        return self.records.coordinates

    @cached_property
    def is_off_globe(self) -> np.ndarray:
        return self.layer.spots.by_row(~self.layer.spots.on_globe, False)

    @cached_property
    def is_detached_from_group(self) -> np.ndarray:
        return self._is_detached_in(self.by_group)

    @cached_property
    def is_detached(self) -> np.ndarray:
        """From the main body of its group, or from that of the layer: a group must hide nothing."""
        return np.asarray(self.is_detached_from_group | self._is_detached_in(self.layer))

    @cached_property
    def group_has_body(self) -> np.ndarray:
        spots = self.by_group.spots
        return spots.by_row(self.by_group.has_body[spots.groups], False)

    @cached_property
    def body_chords(self) -> np.ndarray:
        """To the main body of its group, or to that of the layer if it is detached from that alone."""
        chords = self.by_group.spots.by_row(self.by_group.chords, np.nan)
        is_by_layer = ~self.is_detached_from_group & (self.is_detached | ~self.group_has_body) & self.records.usable
        chords[is_by_layer] = self.layer.chords[self.layer.spots.of_row[is_by_layer]]
        return chords

    def positions(self, rows: np.ndarray) -> np.ndarray:
        return self.layer.spots.positions[self.layer.spots.of_row[rows]]

    def _is_detached_in(self, surveyed: Survey) -> np.ndarray:
        spots = surveyed.spots
        is_detached = spots.by_row(surveyed.is_detached, False)
        rows = np.flatnonzero(is_detached)
        is_detached[rows] = surveyed.chords[spots.of_row[rows]] >= self.verdicts.slack.of(rows)
        return is_detached


def open_case(
    records: Records, measured: np.ndarray, background: Background, ground: Ground, factor: float, spared: float
) -> Case:
    """Find the main bodies, and the columns that name places.

    `measured` holds the coordinates of the metric.
    `factor` scales how far away a record must be. A record within the chord `spared` is never too far.
    """
    xy = records.coordinates
    with progress.share(0.15):
        spots = Spots.of(records.ungrouped(), measured, ground.metric.ellipsoid)
    with progress.share(0.3 if background.columns or records.grouped_by else 0.9):
        layer = survey(spots, False, ground, factor)

    locations = None
    places = []
    is_sound = (
        spots.on_globe & ~(is_origin(spots.xy) & ground.has_ellipsoid) & ~(has_zero(spots.xy) & layer.is_detached)
    )
    has_words = bool(background.columns or background.gazetteers)
    if (has_words or records.grouped_by) and is_sound.any():
        locations = LocationIndex(spots, is_sound)
    if locations and has_words:
        with progress.share(0.5 if records.grouped_by else 0.9):
            places = place_columns(background, locations, xy, ground, factor)

    by_group = layer
    territories = None
    if records.grouped_by:
        territories = _territories(records, locations, factor) if locations else None
        spots = Spots.of(records, measured, ground.metric.ellipsoid)
        is_stranger = np.zeros(len(spots), bool)
        if territories and territories.fellows:
            is_stranger[spots.of_row[territories.members.by_row(territories.fellows.strangers(), False)]] = True
        by_group = survey(spots, is_stranger, ground, factor)

    rounding = rounding_steps(xy, ground)
    verdicts = Verdicts(len(records), Slack(spared, rounding, ground.unit))
    return Case(records, background, ground, layer, by_group, locations, places, territories, rounding, verdicts)


def _territories(records: Records, locations: LocationIndex, factor: float) -> PlaceColumn | None:
    """The groups as a column that names places, if each keeps to its own ground."""
    names = [label_text(label) for label in records.labels]
    order = np.argsort(names, kind="stable")
    is_blank = np.array([label is None for label in records.labels])
    codes = np.where(is_blank, -1, order.argsort())[records.groups]
    members = Members(codes, locations)
    if members.agreement() < AGREEMENT:
        return None
    column = TextColumn(str(records.grouped_by), [names[number] for number in order], codes)
    return PlaceColumn.of(column, members, True, Fellows(members, factor, TERRITORY_REACH))
