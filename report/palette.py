"""The colours that QGIS's layers and the report share. The raster is cool below the threshold, and orange above it."""

from typing import Callable, NamedTuple

import numpy as np

from ..language import tr

ORANGE = "#f07d00"
DARK_ORANGE = "#5c3000"
GREY = "#808080"
LIGHT_GREY = "#c4c4c4"
NOT_JUDGED = "#6f8fb0"
INK = "#222222"
BLUE = "#2166ac"

# The lowest, the middle and the highest colour on each side. All are lighter than the dots that lie on them.
BELOW = ("#f7fbff", "#bdd3e6", "#7f9fc4")
ABOVE = ("#fff0d6", "#ffc98f", "#f59a4a")


class Stop(NamedTuple):
    score: float
    colour: str
    label: str
    is_step: bool = False  # whether the colour jumps to it from the stop before


def ramp_stops(sample: np.ndarray, threshold: float, text: Callable[[float], str]) -> list[Stop]:
    """`sample` holds scores from all over the raster. `text` writes a score with its unit.

    The middle colour of each side goes to the median of its cells, so that no colour can cover nearly all of them.
    """
    below = sample[sample < threshold]
    above = sample[sample > threshold]
    just_above = float(np.nextafter(np.float32(threshold), np.float32(np.inf)))
    stops = [
        Stop(threshold, BELOW[2], tr("Threshold: {value}").format(value=text(threshold))),
        Stop(just_above, ABOVE[0], tr("Outlier: above {threshold}").format(threshold=text(threshold)), is_step=True),
    ]
    wanted = [(below, 0, BELOW[0]), (below, 0.5, BELOW[1]), (above, 1, ABOVE[2]), (above, 0.5, ABOVE[1])]
    if not len(above):  # the threshold may lie far beyond every cell
        wanted.append((below, 1, BELOW[2]))
    for cells, quantile, colour in wanted:
        score = float(np.quantile(cells, quantile)) if len(cells) else threshold
        if all(score != stop.score for stop in stops):
            stops.append(Stop(score, colour, text(float(f"{score:.3g}"))))
    return sorted(stops, key=lambda stop: stop.score)
