"""The sections of the page for new sites: before and after, what each site gains, and the list."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.siting.plan import Plan
from ...language import number, tr
from ..charts.canvas import as_svg, new_axes
from ..charts.map import Map
from ..charts.sites import draw_after, draw_before, draw_gains
from ..host import Host
from ..stories import SitesStory
from .listing import listing, name_column
from .markup import Element, TableColumn, figure, image, section


def sections(story: SitesStory, host: Host) -> Iterator[Element]:
    plan = story.plan
    (backdrop,) = host.backdrops

    before = Map(backdrop)
    draw_before(before, plan)
    caption = tr("The distance to the nearest existing site.")
    yield section(tr("Before"), figure(image(before.as_svg(), caption, "map"), caption))
    if not len(plan.new):
        return

    after = Map(backdrop)
    draw_after(after, plan)
    caption = tr("The same with the new sites, on the same colour scale. Numbers give the building order.")
    yield section(tr("After"), figure(image(after.as_svg(), caption, "map"), caption))
    yield section(tr("What each site gains"), *_gains(plan))
    yield section(tr("New sites"), *_new_sites(story, host))


def _gains(plan: Plan) -> Iterator[Element]:
    for distances, label, caption in (
        (plan.means, tr("Average distance"), tr("Where this line flattens, further sites gain little.")),
        (plan.worsts, tr("Worst distance"), tr("The distance of the worst-served place after each site.")),
    ):
        axes = new_axes(1.7)
        draw_gains(axes, plan, distances, label)
        yield figure(image(as_svg(axes), caption), caption)


def _new_sites(story: SitesStory, host: Host) -> Iterator[Element]:
    plan = story.plan
    gains = -100 * np.diff(plan.means) / plan.means[0]
    columns = [
        TableColumn(tr("Gap"), [story.distance(gap) for gap in plan.gaps]),
        TableColumn(tr("Average distance"), [story.distance(mean) for mean in plan.means[1:]]),
        TableColumn(tr("Gain (%)"), [number(gain, 2) for gain in gains]),
        TableColumn(tr("Worst distance"), [story.distance(worst) for worst in plan.worsts[1:]]),
    ]
    if plan.candidates:
        columns.insert(0, name_column(host.names, story.listed_rows()))
    return listing(columns, plan.coordinates, plan.crs)
