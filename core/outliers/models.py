"""The two scores: the distance to the k-th neighbour for global outliers, and the local outlier factor for local ones.

The LOF is that of Breunig, Kriegel, Ng and Sander (2000). A model holds the scores of the fitted locations at one k,
the number of neighbours, and can score new points against them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from .. import progress
from ..neighbors.index import Neighborhoods, NeighborIndex, joined
from ..space.geometry import Geometries

# Two scores that differ by more than this share are never a tie, however coarse the coordinates are.
MOST_SLACK = 1e-5
# A stack is remote if the nearest other location is this many times as far as is usual around it.
REMOTE = 3
# With fewer locations than this, there is no telling what spacing is usual.
FEWEST_LOCATIONS = 4
# A favourite place holds at least so many features, and over this share of its group. It is never unusual.
FEWEST_AT_FAVOURITE = 3
FAVOURITE_SHARE = 1 / 5


@dataclass(frozen=True)
class Model:
    """Scores a point or a shape by its k-distance: that to its k-th nearest neighbour."""

    index: NeighborIndex
    k: int
    k_distances: np.ndarray  # of each location
    scores: np.ndarray

    def score(self, geometries: Geometries) -> np.ndarray:
        """Of new points or shapes, in the metric's coordinates, against the fitted ones, which stay the same."""
        return self.index.k_distances(self.k, geometries)

    def slack(self, scores: np.ndarray) -> np.ndarray | float:
        """How far the rounding of the coordinates could have moved these scores."""
        return self.index.tolerance


@dataclass(frozen=True)
class LofModel(Model):
    """Scores a point by its LOF, which builds on the k-distances."""

    densities: np.ndarray
    favourites: Sequence[int] = ()  # the locations that score 1 at most

    def score(self, geometries: Geometries) -> np.ndarray:
        queries = self.index.queries(geometries)
        scores = np.empty(len(queries))

        def score_batch(around: Neighborhoods, _: object) -> None:
            members = _Members(self.index, around)
            density = members.density(self, self.index.distances(queries, around))
            scores[around.rows] = members.mean_density(self) / density

        self.index.visit_neighborhoods(score_batch, [self.k], queries)
        for place in self.index.coordinates[list(self.favourites)]:
            is_there = (np.abs(queries - place) <= self.index.tolerance).all(axis=1)
            np.minimum(scores, 1, out=scores, where=is_there)
        return scores

    def slack(self, scores: np.ndarray) -> np.ndarray:
        """The rounding error is a share of each score, which is largest where the distances are shortest."""
        return scores * min(self.index.tolerance * float(self.densities.max()), MOST_SLACK)


def fit_k_distances(indexes: Sequence[NeighborIndex], k: int) -> Iterator[Model]:
    """A model for each index. Several indexes are fitted as one, and then taken apart."""
    whole = joined(indexes)
    distances = whole.k_distances(k) if whole.total > k else np.empty(len(whole))
    for index, rows in _parts(indexes):
        if index.total <= k:  # a reference of just k points can score new points, but its own have no k-th neighbour
            distances[rows] = np.nan
        yield Model(index, k, distances[rows], distances[rows])


def fit_lof(indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> list[dict[int, LofModel]]:
    """Likewise for the LOF, with a model for each k."""
    wholes = _fit(joined(indexes), ks)
    return [_part_of(wholes, index, rows) for index, rows in _parts(indexes)]


def _parts(indexes: Sequence[NeighborIndex]) -> list[tuple[NeighborIndex, slice]]:
    """Each index, with its rows in the joined one."""
    return [(index, slice(end - len(index), end)) for index, end in zip(indexes, accumulate(map(len, indexes)))]


def _part_of(wholes: list[LofModel], index: NeighborIndex, rows: slice) -> dict[int, LofModel]:
    fewest = max(FEWEST_AT_FAVOURITE, int(FAVOURITE_SHARE * len(index.locations.of_point)) + 1)
    favourites = np.flatnonzero(index.locations.counts >= fewest).tolist()
    models = {}
    for whole in wholes:
        scores = whole.scores[rows]
        for location in favourites:
            scores[location] = min(scores[location], 1)
        models[whole.k] = LofModel(index, whole.k, whole.k_distances[rows], scores, whole.densities[rows], favourites)
    return models


def _fit(index: NeighborIndex, ks: Sequence[int]) -> list[LofModel]:
    """A model for each k. One query for neighbours, at the largest k, serves them all."""
    models = [LofModel(index, k, *np.empty((3, len(index)))) for k in ks]

    def keep_k_distances(around: Neighborhoods, k_distances: dict[int, np.ndarray]) -> Neighborhoods:
        for model in models:
            model.k_distances[around.rows] = k_distances[model.k]
        return around.packed()

    def find_densities(around: Neighborhoods) -> None:
        members = _Members(index, around)
        distances = index.distances(index.coordinates, around)
        for model in models:
            model.densities[around.rows] = members.density(model, distances)

    def find_scores(around: Neighborhoods) -> None:
        members = _Members(index, around)
        for model in models:
            model.scores[around.rows] = members.mean_density(model) / model.densities[around.rows]

    with progress.share(0.75):
        batches = index.visit_neighborhoods(keep_k_distances, ks)
    if index.has_stacks:
        with progress.share(0.1):
            progress.parallel(lambda model: _tighten_remote_stacks(model, batches), models)
    for stage in progress.steps([find_densities, find_scores], costs=[2, 1]):
        progress.parallel(stage, batches)
    return models


def _tighten_remote_stacks(model: LofModel, batches: list[Neighborhoods]) -> None:
    """Shorten the k-distance of each remote stack of more than k points.

    The true k-distance of such a stack is 0, so the distance to the nearest other location stands in for it.
    If that location is an outlier, the stack would look just as sparse, and the outlier would score 1. So a remote
    stack takes the median k-distance of the k locations around it. If there are too few of those, the stand-in is
    divided by the number of points on the stack.
    """
    index = model.index
    untightened = model.k_distances.copy()
    for around in batches:
        columns = np.flatnonzero(index.weights[around.rows] > model.k)
        if not len(columns):
            continue
        stacks = around.rows[columns]
        around_stacks = replace(around, nearest=around.nearest[1 : model.k + 1, columns])
        nearby = around_stacks.gather(untightened)
        others = index.group_sizes.take(stacks, mode="clip") - 1
        is_of_another_group = np.arange(len(nearby))[:, None] >= others
        nearby[is_of_another_group] = np.inf
        middle = (np.minimum(others, model.k) - 1) // 2
        usual = np.sort(nearby, axis=0)[middle, np.arange(len(stacks))]
        own = untightened[stacks]
        tightened = np.where(own > REMOTE * usual * (1 + MOST_SLACK), usual, own)
        model.k_distances[stacks] = np.where(others + 1 < FEWEST_LOCATIONS, own / index.weights[stacks], tightened)


class _Members:
    """Takes means over the members of each neighbourhood in a batch. A stack counts once for each of its points."""

    def __init__(self, index: NeighborIndex, around: Neighborhoods) -> None:
        # Indices of numpy's own type save a conversion in every `gather`.
        self._around = replace(around, nearest=around.nearest.astype(np.intp, copy=False))
        self._weights = None
        if index.has_stacks:
            self._weights = around.gather(index.weights)
            self._weights[0] -= around.fitted  # a point is never its own neighbour

    def density(self, model: LofModel, distances: np.ndarray) -> np.ndarray:
        reach = self._gather(model.k_distances, model.k)
        np.maximum(reach, distances[: len(reach)], out=reach)
        return 1 / self._mean(reach, model.k)

    def mean_density(self, model: LofModel) -> np.ndarray:
        return self._mean(self._gather(model.densities, model.k), model.k)

    def _gather(self, per_location: np.ndarray, k: int) -> np.ndarray:
        return self._around.gather(per_location, self._around.sizes[k].max())

    def _mean(self, values: np.ndarray, k: int) -> np.ndarray:
        sizes = self._around.sizes[k]
        if self._weights is None:
            own = int(self._around.fitted)  # a fitted point is the first in its own column
            return _zero_beyond(sizes, values)[own:].sum(axis=0) / (sizes - own)
        weights = _zero_beyond(sizes, self._weights[: len(values)])
        return np.einsum("ij,ij->j", weights, values) / weights.sum(axis=0)


def _zero_beyond(sizes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each column with zeros after its own size. Ties make some neighbourhoods larger than others."""
    if sizes.min() == len(columns):
        return columns
    return columns * (np.arange(len(columns), dtype=sizes.dtype)[:, None] < sizes)
