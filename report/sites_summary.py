"""The summary of new sites."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.space.metric import distance_text, distance_unit
from ..language import number, tr
from . import terms
from .basemap import View
from .summary import Summary, crs_cautions, how_measured, left_out

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from ..core.siting.plan import Plan

SITES_IN_LOG = 10


class SitesSummary(Summary):
    def __init__(self, plan: Plan, remarks: Sequence[str] = ()) -> None:
        self.plan = plan
        self._remarks = remarks

    def distance(self, value: float) -> str:
        return "—" if np.isnan(value) else distance_text(value, self.plan.metric, 4)

    def chart_unit(self) -> tuple[float, str]:
        """The length and the name of the unit that the maps and charts use."""
        unit = distance_unit(self.plan.metric)
        return (1000, "km") if unit == "m" and np.nanmax(self.plan.worsts) >= 5000 else (1, unit)

    def title(self) -> str:
        return tr("New sites for “{layer}”").format(layer=self.plan.main.name)

    def verdict(self) -> str:
        plan = self.plan
        sentence = tr(
            "New sites: {count}. The average distance to the nearest site goes from {mean} to {mean_after}, "
            "and the worst from {worst} to {worst_after}."
        )
        if not plan.existing:
            sentence = tr("New sites: {count}. The average distance is {mean_after}, and the worst {worst_after}.")
        elif not len(plan.new):
            sentence = tr("No new site would help. The average distance stays {mean}, and the worst {worst}.")
        before = {"mean": self.distance(plan.means[0]), "worst": self.distance(plan.worsts[0])}
        after = {"mean_after": self.distance(plan.means[-1]), "worst_after": self.distance(plan.worsts[-1])}
        return sentence.format(count=number(len(plan.new)), **before, **after)

    def method(self) -> Iterator[str]:
        plan = self.plan
        yield how_measured([plan.metric])
        yield from dict.fromkeys(self._remarks)  # one table may serve as two inputs
        yield tr("Goal: {goal}.").format(goal=terms.goals()[plan.goal])
        if not plan.existing:
            yield tr("There is no existing site, so the first is where the average distance is shortest.")
        if plan.land_name:
            sentence = tr("Area: the land of {countries}, within the convex hull of all the points given.")
            yield sentence.format(countries=plan.land_name)
        elif plan.area_name is None:
            yield tr("Area: the convex hull of all the points given, with any water or foreign land in it.")
        else:
            yield tr("Area: “{layer}”.").format(layer=plan.area_name)
        if plan.demand:
            yield tr("Served: the points of “{layer}”.").format(layer=plan.demand.name)
        else:
            yield tr("Served: all of the area, evenly.")
        if plan.candidates:
            yield tr("Chosen among “{layer}”.").format(layer=plan.candidates.name)

    def cautions(self) -> Iterator[str]:
        plan = self.plan
        if len(plan.new) < plan.asked:
            sentence = tr("Only {count} of the {asked} sites help. No other allowed place would shorten any distance.")
            yield sentence.format(count=number(len(plan.new)), asked=number(plan.asked))
        if plan.metric.on_ellipsoid:  # the plan has turned the existing sites into degrees
            yield from crs_cautions(plan.metric, plan.crs, plan.coordinates)
        else:
            yield from crs_cautions(plan.metric, plan.main.crs, plan.main.coordinates[plan.main.usable])
        if plan.crs != plan.main.crs:
            sentence = tr("A new site lies too far outside the zone of {crs}, so all are in longitude and latitude.")
            yield sentence.format(crs=plan.main.crs.name)
        for layer in filter(None, (plan.existing, plan.demand, plan.candidates)):
            yield from left_out(layer, tr("Left out of “{layer}”: {reasons}."))
        if plan.weightless:
            sentence = tr("Points left out because their weight is missing or not a number: {count}.")
            yield sentence.format(count=number(plan.weightless))
        if plan.outside:
            sentence = tr("Candidate places left out for lying outside the area: {count}.")
            yield sentence.format(count=number(plan.outside))

    def details(self) -> Iterator[str]:
        later = tr("Site {rank}: {gap} from the nearest other; then the average is {mean}, and the worst {worst}.")
        first = tr("Site {rank}: the average is {mean}, and the worst {worst}.")
        for rank, gap in enumerate(self.plan.gaps[:SITES_IN_LOG], start=1):
            after = {"mean": self.distance(self.plan.means[rank]), "worst": self.distance(self.plan.worsts[rank])}
            yield (first if np.isnan(gap) else later).format(rank=rank, gap=self.distance(gap), **after)

    def listed_rows(self) -> np.ndarray:
        """The chosen rows of the candidates. Other new sites have no names."""
        rows = self.plan.candidate_rows
        return np.zeros(0, np.intp) if rows is None else rows

    def views(self) -> list[View]:
        return [View(np.concatenate([self.plan.served, self.plan.new]), self.plan.metric)]

    def numbers(self) -> dict[str, Any]:
        if not self.plan.existing:
            return {"MEAN_BEFORE": None, "MAX_BEFORE": None}
        return {"MEAN_BEFORE": float(self.plan.means[0]), "MAX_BEFORE": float(self.plan.worsts[0])}
