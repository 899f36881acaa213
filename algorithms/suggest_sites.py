"""New sites: where the next station, or the next drive, should go."""

from __future__ import annotations

from functools import partial
from typing import Any, cast

from ..language import tr
from ..report import terms
from . import parameters as definitions
from .base import Algorithm, Context, Feedback, Parameters, Results, preparing, processing
from .compat import POINT_SOURCE, QgsProcessingException
from .lazy import geometry_column, land, progress, result_tables, run, setup, sites_summary, siting, styles


class SuggestSites(Algorithm):
    short_id = "suggestsites"
    question = "where-should-the-next-one-go"

    def displayName(self) -> str:
        return tr("Suggest new sites")

    def tags(self) -> list[str]:
        return tr("spatial,site,station,network,coverage,gap,facility location,largest empty circle").split(",")

    def shortDescription(self) -> str:
        return tr("Proposes where to add sites, in building order.")

    def explanation(self) -> str:
        return tr(
            "Proposes where the next stations, shops or clinics should go. Each site takes the existing and the "
            "earlier ones into account. Distances are as the crow flies.\n"
            "The sites keep to the land that your points span, or to an area that you give. All of it is served "
            "evenly, unless you give points to serve, such as donors or towns. With those, no site need exist yet.\n"
            "The result has the fields RANK (the building order), GAP (the distance to the nearest existing or "
            "earlier site), MEAN_AFTER and MAX_AFTER (the average and the worst distance once it is built), in "
            "metres, and NEAR_TOWN."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        input_help = tr(
            "Points in any CRS, or a table with coordinate columns. Those outside the area count too. "
            "If there is no site yet, leave it empty and give the points to serve."
        )
        count_help = tr("At most 1,000. You get fewer if no further site would help.")
        area_help = tr(
            "Polygons that the new sites must lie in. Empty takes the area that all the given points span "
            "(their convex hull). If they are spread over land, it keeps to that of their countries."
        )
        goal_help = tr("The average does the most good overall. The largest gap puts the worst-served place first.")
        demand_help = tr("Such as donors or towns. Empty serves all of the area evenly.")
        weight_help = tr("Such as its population. Points whose weight is 0 or missing are left out.")
        sites_help = tr("Chooses only among these, such as schools, and keeps their attributes.")
        output_help = tr("In building order, and in the CRS of the existing sites.")
        definitions.add(
            self,
            definitions.points("INPUT", tr("Existing sites"), input_help, optional=True),
            definitions.whole_number("COUNT", tr("Number of new sites"), count_help, least=1, default=5),
            definitions.polygons("AREA", tr("Area"), area_help),
            definitions.choice("GOAL", tr("Goal"), goal_help, terms.goals(), default="average"),
            definitions.points("DEMAND", tr("Points to serve"), demand_help, optional=True),
            definitions.column("WEIGHT_FIELD", tr("Weight of each point"), weight_help, of="DEMAND"),
            definitions.advanced(definitions.points("CANDIDATES", tr("Candidate sites"), sites_help, optional=True)),
            definitions.distances(),
            *definitions.for_tables(),
            definitions.sink("OUTPUT", tr("New sites"), output_help, POINT_SOURCE),
            definitions.report(tr("One HTML file with maps of before and after, and what each site gains.")),
            MEAN_BEFORE=tr("Average distance to the nearest existing site"),
            MAX_BEFORE=tr("Worst distance to the nearest existing site"),
        )

    @preparing
    def prepareAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> None:
        given = setup.Setup(self, parameters, context, only_points=True)
        self.count = cast(int, given.whole_number("COUNT"))
        siting.check_count(self.count)
        self.goal = given.choice("GOAL", terms.goals())
        if given.is_set("WEIGHT_FIELD") and not given.is_set("DEMAND"):
            raise given.refusal("WEIGHT_FIELD", tr("Give the points to serve as DEMAND, or leave it empty."))
        if not given.is_set("INPUT") and not given.is_set("DEMAND"):
            raise QgsProcessingException(tr("Give INPUT, DEMAND or both."))
        self.distances = given.distances
        self.transform = given.transform
        self.input = given.optional_points("INPUT")
        self.area = given.optional_source("AREA")
        self.demand = given.optional_points("DEMAND", weight_field="WEIGHT_FIELD")
        self.candidates = given.optional_points("CANDIDATES")
        self.report = given.report()
        self.outputs = given.outputs()

    @processing
    def processAlgorithm(self, parameters: Parameters, context: Context, feedback: Feedback) -> Results:
        with run.phase(feedback, tr("Reading points"), 0.15):
            with progress.share(0.01):
                area = geometry_column.read_area(self.area, self.transform) if self.area else None
            demand = run.read_optional(self.demand)
            candidates = run.read_optional(self.candidates)
            existing = run.read_optional(self.input)
        with run.phase(feedback, tr("Choosing sites"), 0.85):
            plan = siting.plan_sites(
                existing,
                self.count,
                self.goal,
                self.transform,
                area=area,
                demand=demand,
                weights=self.demand.weights if self.demand else None,
                candidates=candidates,
                distances=self.distances,
                find_land=partial(land.land_of, transform=self.transform),
            )
        summary = sites_summary.SitesSummary(plan, run.remarks(self.input, self.demand, self.candidates))
        main: Any = self.input or self.demand
        if self.report:
            with run.phase(feedback, tr("Making the report"), 0.06):
                names = run.read_names(self.candidates or main, summary)
                self.report.save(self.outputs.staged_file("OUTPUT_REPORT"), summary, names, None, area)
        with run.phase(feedback, tr("Writing the layer"), 1):
            table = result_tables.new_sites(plan, siting.plan.site_columns(plan), main.locator.crs, self.candidates)
            self.outputs.add_layer("OUTPUT", table, styles.for_sites(table.added))
        run.conclude(self.outputs, feedback, summary)
        return summary.numbers()
