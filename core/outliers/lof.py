"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000): the score of local outliers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from .. import progress
from ..neighbors.index import JoinedIndex, NeighborIndex
from ..neighbors.neighborhoods import Neighborhoods

# Beyond this relative difference two factors are never equal, however coarse the coordinates.
MOST_SLACK = 1e-5
# A stack is remote if the nearest other location is this many times as far as is usual around it.
REMOTE = 3
# Fewer locations than this show no usual spacing.
FEWEST_LOCATIONS = 4
# Locations times neighbours. Beyond this, a little time is given up to save memory.
MANY_ENTRIES = 200_000_000


@dataclass(frozen=True)
class LofModel:
    """The three stages of the paper at one k, each with a value per location."""

    index: NeighborIndex
    k: int
    k_distances: np.ndarray
    densities: np.ndarray
    scores: np.ndarray

    def score(self, queries: np.ndarray) -> np.ndarray:
        scores = np.empty(len(queries))

        def score_batch(around: Neighborhoods, _: object) -> None:
            members = _Members(self.index, around)
            density = members.density(self, self.index.distances(queries, around))
            scores[around.rows] = members.mean_density(self) / density

        self.index.visit_neighborhoods(score_batch, [self.k], queries)
        return scores

    @cached_property
    def relative_slack(self) -> float:
        # An LOF is a ratio of mean distances, and the shortest of those is the least exact.
        return min(self.index.tolerance * float(self.densities.max()), MOST_SLACK)

    def slack(self, scores: np.ndarray | float) -> np.ndarray | float:
        return scores * self.relative_slack


def fit_lof(indexes: Sequence[NeighborIndex], ks: Sequence[int]) -> list[dict[int, LofModel]]:
    """For each index, a model for each k."""
    joined = _fit(indexes[0] if len(indexes) == 1 else JoinedIndex(indexes), ks)
    parts = [slice(end - len(index), end) for index, end in zip(indexes, accumulate(map(len, indexes)))]
    return [
        {m.k: LofModel(index, m.k, m.k_distances[part], m.densities[part], m.scores[part]) for m in joined}
        for index, part in zip(indexes, parts)
    ]


def _fit(index: NeighborIndex, ks: Sequence[int]) -> list[LofModel]:
    """One neighbour query, at the largest k, serves them all."""
    models = [LofModel(index, k, *np.empty((3, len(index)))) for k in sorted(ks)]

    def keep_k_distances(around: Neighborhoods, k_distances: dict[int, np.ndarray]) -> Neighborhoods:
        for model in models:
            model.k_distances[around.rows] = k_distances[model.k]
        return around.packed()

    with progress.share(0.75):
        batches = index.visit_neighborhoods(keep_k_distances, ks)
    if index.has_stacks:
        with progress.share(0.1):
            progress.parallel(lambda model: _tighten_remote_stacks(model, batches), models)
    if len(models) == 1 or len(index) * max(ks) < MANY_ENTRIES:
        _find_factors(models, batches)
        return models
    # Once the largest k is done, half of the neighbours can make room for the others' densities and factors.
    with progress.share(0.5):
        _find_factors(models[-1:], batches)
    for position, around in enumerate(batches):
        batches[position] = around.up_to(models[-2].k)
        progress.advance(0)
    _find_factors(models[:-1], batches)
    return models


def _find_factors(models: list[LofModel], batches: list[Neighborhoods]) -> None:
    """Fill in the densities, and then the scores, of models that have their k-distances."""
    index = models[0].index

    def find_densities(around: Neighborhoods) -> None:
        around = around.widened()
        members, distances = _Members(index, around), index.distances(index.coordinates, around)
        for model in models:
            model.densities[around.rows] = members.density(model, distances)

    def find_scores(around: Neighborhoods) -> None:
        around = around.widened()
        members = _Members(index, around)
        for model in models:
            model.scores[around.rows] = members.mean_density(model) / model.densities[around.rows]

    for stage in progress.steps([find_densities, find_scores], costs=[2, 1]):
        progress.parallel(stage, batches)


def _tighten_remote_stacks(model: LofModel, batches: list[Neighborhoods]) -> None:
    """A stack of more than k borrows its k-distance from the nearest other location, which may be a stray.

    That stray would then be its own yardstick, and score 1. So a remote stack takes the median k-distance of
    the k locations around it instead. Where those are too few, its points share the distance between them.
    """
    index, borrowed = model.index, model.k_distances.copy()
    for around in batches:
        columns = np.flatnonzero(index.weights[around.rows] > model.k)
        if not len(columns):
            continue
        stacks = around.rows[columns]
        nearby = replace(around, nearest=around.nearest[1 : model.k + 1, columns]).gather(borrowed)
        others = index.others(stacks)
        nearby[np.arange(len(nearby))[:, None] >= others] = np.inf
        usual = np.sort(nearby, axis=0)[(np.minimum(others, model.k) - 1) // 2, np.arange(len(stacks))]
        own = borrowed[stacks]
        tightened = np.where(own > REMOTE * usual * (1 + MOST_SLACK), usual, own)
        model.k_distances[stacks] = np.where(others + 1 < FEWEST_LOCATIONS, own / index.weights[stacks], tightened)


class _Members:
    """Weighted means over a batch of neighbourhoods, for fitted and new points alike."""

    def __init__(self, index: NeighborIndex, around: Neighborhoods) -> None:
        self._around = around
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
        sizes, own = self._around.sizes[k], int(self._around.fitted)
        if self._weights is None:
            return _zero_beyond(sizes, values)[own:].sum(axis=0) / (sizes - own)
        weights = _zero_beyond(sizes, self._weights[: len(values)])
        return np.einsum("ij,ij->j", weights, values) / weights.sum(axis=0)


def _zero_beyond(sizes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where ties make some neighbourhoods larger, the columns of the others run on past their end."""
    if sizes.min() == len(columns):
        return columns
    return columns * (np.arange(len(columns), dtype=sizes.dtype)[:, None] < sizes)
