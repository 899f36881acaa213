"""New sites: where the next station, or the next drive, should go."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingFeedback,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
)

from ..language import tr
from ..report import terms
from .base import Algorithm, Run
from .compat import POINT_SOURCE, POLYGON_SOURCE
from .parameters import definitions

if TYPE_CHECKING:
    from .output.transaction import Transaction
    from .parameters.arguments import Arguments

DEFAULT_COUNT = 5


class SuggestSites(Algorithm):
    def name(self) -> str:
        return "suggestsites"

    def displayName(self) -> str:
        return tr("Suggest new sites")

    def tags(self) -> list[str]:
        return tr("spatial,site,station,network,coverage,gap,facility location,largest empty circle").split(",")

    def shortDescription(self) -> str:
        return tr("Proposes where to add sites, in building order.")

    def explanation(self) -> str:
        return tr(
            "Proposes where the next stations, shops or drives should go. Each site takes the existing and the "
            "earlier ones into account. Distances are as the crow flies.\n"
            "Give an area to keep the sites out of lakes and inside borders. All of it is served evenly, unless "
            "you give points to serve, such as donors or towns.\n"
            "The result has the fields RANK (the building order), GAP (the distance to the nearest existing or "
            "earlier site), MEAN_AFTER and MAX_AFTER (the average and the worst distance once it is built), in metres."
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        explained, whole = definitions.explained, QgsProcessingParameterNumber.Type.Integer
        for definition in (
            definitions.points(
                "INPUT",
                tr("Existing sites"),
                tr("Points in any CRS, or a table with coordinate columns. Those outside the area count too."),
            ),
            explained(
                QgsProcessingParameterNumber("COUNT", tr("Number of new sites"), whole, DEFAULT_COUNT, minValue=1),
                tr("At most 1,000. You get fewer if no further site would help."),
            ),
            explained(
                QgsProcessingParameterFeatureSource("AREA", tr("Area"), [POLYGON_SOURCE], optional=True),
                tr("Polygons that the new sites must lie in. Empty takes the convex hull of all the points given."),
            ),
            definitions.choice(
                "GOAL",
                tr("Goal"),
                tr("The average does the most good overall. The largest gap puts the worst-served place first."),
                terms.goals(),
                default="average",
            ),
            definitions.points(
                "DEMAND",
                tr("Points to serve"),
                tr("Such as donors or towns. Empty serves all of the area evenly."),
                optional=True,
            ),
            explained(
                QgsProcessingParameterField("WEIGHT_FIELD", tr("Weight of each point"), None, "DEMAND", optional=True),
                tr("Such as its population. Points whose weight is 0 or missing are left out."),
            ),
            definitions.advanced(
                definitions.points(
                    "CANDIDATES",
                    tr("Candidate sites"),
                    tr("Chooses only among these, such as schools, and keeps their attributes."),
                    optional=True,
                )
            ),
            definitions.distances(),
            *definitions.for_tables(),
            explained(
                QgsProcessingParameterFeatureSink("OUTPUT", tr("New sites"), POINT_SOURCE),
                tr("In building order, and in the CRS of the existing sites."),
            ),
            definitions.report(tr("One HTML file with maps of before and after, and what each site gains.")),
        ):
            self.addParameter(definition)
        definitions.add_numbers(
            self,
            MEAN_BEFORE=tr("Average distance to the nearest existing site"),
            MAX_BEFORE=tr("Worst distance to the nearest existing site"),
        )

    def plan(self, arguments: Arguments) -> Run:
        from ..core import progress
        from ..core.siting.area import Area
        from ..core.siting.plan import check_count, plan_sites
        from ..report.sites import SitesStory
        from .contents import sites
        from .job import Job
        from .read.polygons import polygons_of, shapes_of

        given = arguments.whole_number("COUNT")
        count, goal = DEFAULT_COUNT if given is None else given, arguments.choice("GOAL", terms.goals())
        check_count(count)
        if arguments.is_set("WEIGHT_FIELD") and not arguments.is_set("DEMAND"):
            raise arguments.refusal("WEIGHT_FIELD", tr("Give the points to serve as DEMAND, or leave it empty."))
        job = Job(arguments)
        region, demand, candidates = arguments.sources.get("AREA"), *map(job.readers.get, ("DEMAND", "CANDIDATES"))
        area_crs = job.transform.describe(region.crs) if region else None
        job.costs |= {"analyse": 5 + count, "report": 3, "write": 3 if candidates else 0.3}

        def run(transaction: Transaction, feedback: QgsProcessingFeedback) -> dict[str, Any]:
            layers = job.read(feedback)
            with job.phase("analyse", tr("Choosing sites")):
                with progress.share(0.01):
                    polygons = list(polygons_of(shapes_of(region))) if region else []
                plan = plan_sites(
                    layers["INPUT"],
                    count,
                    goal,
                    job.transform,
                    area=Area(polygons, area_crs, region.name) if region and area_crs else None,
                    demand=layers.get("DEMAND"),
                    weights=demand.weights if demand else None,
                    candidates=layers.get("CANDIDATES"),
                    distances=job.distances,
                )
            story = SitesStory(plan, job.remarks)
            job.write_report(transaction, story, named=candidates)
            with job.phase("write", tr("Writing the layer")):
                layer = sites.table(plan, job.input.geometries.crs, candidates)
                transaction.add_layer("OUTPUT", layer, partial(sites.numbered, field=layer.added["RANK"]))
            return job.conclude(story)

        return run
