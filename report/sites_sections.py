"""The body of the page for new sites: before and after, what each site gains, and the list."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from ..core.records import Records
from ..core.siting.plan import Plan
from ..core.wording import distance_unit
from ..language import number, tr
from .canvas import as_svg, figure_of, new_axes, plain_numbers
from .listing import listing
from .markup import Element, figure, image, section
from .overview import DOTS_ACROSS, Coastlines, Map
from .page import Host
from .palette import BLUE, DARK_ORANGE, INK, ORANGE
from .stories.sites import SitesStory

NEAR_TO_FAR = LinearSegmentedColormap.from_list("near_to_far", ["#bfe5d6", "#6cc3b8", "#2c8fc0", "#253494", "#0b1140"])


def sections(story: SitesStory, host: Host) -> Iterator[Element]:
    plan = story.plan
    caption = tr("The distance to the nearest existing site.")
    before = distance_map(plan, host.coastlines, after=False).as_svg()
    yield section(tr("Before"), figure(image(before, caption), caption))
    if not len(plan.new):
        return
    caption = tr("The same with the new sites, on the same colour scale. Numbers give the building order.")
    yield section(tr("After"), figure(image(distance_map(plan, host.coastlines).as_svg(), caption), caption))
    charts = (
        (plan.means, tr("Average distance"), tr("The average after each site. Where it flattens, more stop paying.")),
        (plan.worsts, tr("Worst distance"), tr("The distance of the worst-served place after each site.")),
    )
    figures = (figure(image(_curve(plan, values, label), text), text) for values, label, text in charts)
    yield section(tr("What each site gains"), *figures)

    own = {
        tr("Gap"): list(map(story.distance, plan.gaps)),
        tr("Average distance"): list(map(story.distance, plan.means[1:])),
        tr("Gain (%)"): [number(gain, 2) for gain in -100 * np.diff(plan.means) / plan.means[0]],
        tr("Worst distance"): list(map(story.distance, plan.worsts[1:])),
    }
    rows, points = plan.candidate_rows, Records.of(plan.coordinates, crs=plan.crs)
    # Only candidates have names.
    named = replace(host, labels=lambda _: ("", []) if rows is None else host.labels(rows))
    yield section(tr("New sites"), *listing(points, np.arange(len(plan.new)), named, own))


def distance_map(plan: Plan, coastlines: Coastlines, axes: Axes | None = None, after: bool = True) -> Map:
    """What is served, coloured by its distance to the nearest site. Both maps have one view and one scale."""
    drawn = Map(plan.metric, np.concatenate([plan.served, plan.new]), coastlines, axes)
    (size, unit), distances = _unit(plan), plan.after if after else plan.before
    # The worst point of each small cell stands for it, and the worse ones are drawn last.
    xy, order = drawn.placed(plan.served), np.argsort(-distances)
    cells = ((xy - drawn.low) / (drawn.high - drawn.low) * 2 * DOTS_ACROSS).astype(np.intp)
    shown = order[np.sort(np.unique(cells[order] @ (4 * DOTS_ACROSS, 1), return_index=True)[1])][::-1]
    dots = drawn.axes.scatter(
        xy[shown, 0],
        xy[shown, 1],
        c=distances[shown] / size,
        s=22 if plan.demand and len(shown) < 2000 else 6,
        marker="o" if plan.demand else "s",
        linewidths=0,
        cmap=NEAR_TO_FAR,
        vmin=0,
        vmax=plan.worsts[0] / size or 1,
        rasterized=True,
    )
    label = tr("To the nearest site ({unit})").format(unit=unit)
    scale = figure_of(drawn.axes).colorbar(dots, cax=drawn.axes.inset_axes((1.02, 0, 0.025, 1)), label=label)
    plain_numbers(scale.ax.yaxis)
    existing = plan.existing.coordinates[plan.existing.usable]
    dot = 6 if len(existing) < 100 else 2.5 if len(existing) < 5000 else 0.7
    drawn.dots(existing, tr("Existing sites"), INK, dot, alpha=1, marker="^")
    if after:
        drawn.dots(plan.new, tr("New sites"), ORANGE, 7, mec=DARK_ORANGE, alpha=1)
        drawn.number(plan.new)
    return drawn


def _curve(plan: Plan, values: np.ndarray, label: str) -> bytes:
    size, unit = _unit(plan)
    axes = new_axes(2.5, tr("Number of new sites"), f"{label} ({unit})")
    axes.plot(values / size, marker="o" if len(values) < 60 else "", color=BLUE)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", alpha=0.4)
    return as_svg(axes)


def _unit(plan: Plan) -> tuple[float, str]:
    unit = distance_unit(plan.metric)
    return (1000, "km") if unit == "m" and plan.worsts[0] >= 5000 else (1, unit)
