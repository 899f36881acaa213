"""Generated point sets with known outliers, for measuring the automatic search.

Each shape draws its ordinary points. Strays are then planted where a person would call them
strays: clearly farther from the nearest ordinary point than that point's own neighbours are.
"""

import numpy as np
from scipy.spatial import cKDTree


def _directions(rng, count):
    angle = rng.uniform(0, 2 * np.pi, count)
    return np.c_[np.cos(angle), np.sin(angle)]


def _disc(rng, count):
    return np.sqrt(rng.random((count, 1))) * _directions(rng, count)


def _along_curve(rng, count, start, length, bend=0.08):
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, bend, 200))
    path = start + np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0) * length / 200
    steps = rng.uniform(0, 199, count)
    return np.c_[np.interp(steps, range(200), path[:, 0]), np.interp(steps, range(200), path[:, 1])]


def _split(rng, count, parts):
    return rng.multinomial(count, rng.dirichlet(np.full(parts, 6)))


def _centres(rng, count):
    cells = rng.permutation(16)[:count]
    return np.c_[cells // 4, cells % 4] * 30 + rng.uniform(-3, 3, (count, 2))


def roads(rng, count):
    lines = [_along_curve(rng, part, rng.uniform(0, 100, 2), 90, 0.03) for part in _split(rng, count, 6)]
    return np.concatenate(lines) + rng.normal(0, 0.03, (count, 2))


def shore(rng, count):
    return _along_curve(rng, count, 0, 300, 0.2) + rng.normal(0, 0.3, (count, 2))


def valleys(rng, count):
    return np.concatenate(
        [
            _along_curve(rng, part, centre * 3, 80, 0.05) + rng.normal(0, rng.uniform(0.4, 1.5), (part, 2))
            for part, centre in zip(_split(rng, count, 3), _centres(rng, 3))
        ]
    )


def plantations(rng, count):
    plots = []
    for centre in _centres(rng, 4):
        side = int(np.sqrt(count / 4))
        trees = np.indices((side, side)).reshape(2, -1).T + rng.normal(0, rng.choice([0, 0.05]), (side**2, 2))
        plots.append(centre + trees * rng.uniform(5, 18) / side)
    return np.concatenate(plots)


def parcels(rng, count):
    parts = zip(_split(rng, count, 6), _centres(rng, 6))
    return np.concatenate([centre + rng.choice([1, 3, 8]) * _disc(rng, part) for part, centre in parts])


def towns(rng, count):
    parts = zip(_split(rng, count, 6), _centres(rng, 6))
    return np.concatenate([centre + rng.normal(0, rng.choice([0.3, 1, 2.5]), (part, 2)) for part, centre in parts])


def rounded_towns(rng, count):
    return np.round(towns(rng, count) * 4) / 4


def rings(rng, count):
    parts = zip(_split(rng, count, 3), (10, 25, 45))
    return np.concatenate([_directions(rng, part) * rng.normal(radius, 0.4, (part, 1)) for part, radius in parts])


def mixed(rng, count):
    return np.r_[roads(rng, count // 3), parcels(rng, count // 3) + [140, 0], towns(rng, count // 3) + [0, 140]]


SHAPES = (roads, shore, valleys, plantations, parcels, towns, rounded_towns, rings, mixed)
SIZES = ((300, 0.02), (1000, 0.01), (2000, 0.05), (5000, 0.002), (6000, 0.03))


def streets(rng, count):
    """Houses on both sides of a grid of streets."""
    along = rng.uniform(0, 100, count)
    across = rng.integers(6, size=count) * 20 + rng.choice([-0.3, 0.3], count)
    return np.where(rng.random((count, 1)) < 0.5, np.c_[along, across], np.c_[across, along])


def rivers(rng, count):
    """Each tributary starts on an earlier river, and is shorter."""
    points = np.zeros((1, 2))
    for order, part in enumerate(_split(rng, count, 8)):
        points = np.r_[points, _along_curve(rng, part, rng.choice(points), 120 / (1 + order / 2), 0.06)]
    return points[1:] + rng.normal(0, 0.1, (count, 2))


def thickets(rng, count):
    """Many overlapping clumps of about 40."""
    parents = rng.uniform(0, 100, (max(2, count // 40), 2))
    return rng.choice(parents, count) + 25 / np.sqrt(len(parents)) * _disc(rng, count)


def slope(rng, count):
    """Twenty times as dense at one end as at the other."""
    return np.c_[np.log(rng.uniform(1, 20, count)), rng.random(count)]


def track(rng, count):
    """An animal that travels and forages in turn."""
    is_foraging = (np.arange(count) // 50 % 2)[:, None]
    heading = rng.normal(0, np.where(is_foraging, 1.5, 0.2)).cumsum()
    steps = rng.gamma(4, np.where(is_foraging, 0.1, 0.25))
    return (steps * np.c_[np.cos(heading), np.sin(heading)]).cumsum(axis=0)


def islands(rng, count):
    """One density, and sizes that fall by rank."""
    shares = 1 / np.arange(1, 9)
    parts = rng.multinomial(count, shares / shares.sum())
    return np.concatenate([c + 12 * np.sqrt(n / count) * _disc(rng, n) for n, c in zip(parts, _centres(rng, 8))])


def transects(rng, count):
    """Parallel survey lines, sampled four times as closely as they are spaced."""
    lines = max(2, int(np.sqrt(count / 4)))
    return np.c_[np.arange(count) // lines, np.arange(count) % lines * 4] + rng.normal(0, 0.1, (count, 2))


def revisits(rng, count):
    """Sites in two regions, of which a few are recorded very often."""
    sites = np.r_[_disc(rng, count // 4), 4 * _disc(rng, count // 4) + [12, 0]]
    visits = rng.pareto(1.2, len(sites))
    return sites.repeat(1 + rng.multinomial(count - len(sites), visits / visits.sum()), axis=0)


MORE_SHAPES = (streets, rivers, thickets, slope, track, islands, transects, revisits)
MORE_SIZES = ((150, 0.02), (500, 0.04), (1500, 0.004), (3000, 0.02), (8000, 0.005))


def spokes(rng, count):
    """Roads out of a city, with fewer houses the farther they go."""
    heading = rng.choice(_directions(rng, 7), count)
    return heading * rng.triangular(0, 0, 50, (count, 1)) + rng.normal(0, 0.25, (count, 2))


def villages(rng, count):
    """Round villages of about 60, strung along a valley."""
    centres = _along_curve(rng, max(2, count // 60), 0, count / 4, 0.1)
    return rng.choice(centres, count) + 2 * _disc(rng, count)


def blocks(rng, count):
    """City blocks of different densities, with empty streets between them."""
    block = rng.choice(12, count, p=rng.dirichlet(np.full(12, 5)))
    return np.c_[block // 3, block % 3] * 13 + rng.uniform(0, 10, (count, 2))


def lakes(rng, count):
    """An even forest with round lakes in it."""
    trees = rng.uniform(0, 100, (4 * count, 2))
    to_lake, _ = cKDTree(rng.uniform(10, 90, (5, 2))).query(trees)
    return trees[to_lake > 14][:count]


def crescents(rng, count):
    """Half rings of different sizes and widths."""
    arcs = []
    for part, centre in zip(_split(rng, count, 4), _centres(rng, 4)):
        angle = rng.uniform(0, 2 * np.pi) + rng.uniform(0, np.pi, part)
        radius = rng.uniform(5, 13) + rng.normal(0, rng.uniform(0.2, 0.8), (part, 1))
        arcs.append(centre + radius * np.c_[np.cos(angle), np.sin(angle)])
    return np.concatenate(arcs)


def plumes(rng, count):
    """Samples downwind of three sources, which thin out and spread."""
    downwind = rng.gamma(3, 3, count)
    across = rng.normal(0, 0.3 + downwind / 8)
    return rng.choice(_centres(rng, 3) * 2, count) + np.c_[downwind, across]


FURTHER_SHAPES = (spokes, villages, blocks, lakes, crescents, plumes)


def spiral(rng, count):
    """A mountain road that winds outwards."""
    angle = np.sqrt(rng.uniform(4, 400, count))
    return 3 * angle[:, None] * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.2, (count, 2))


def pivots(rng, count):
    """Round fields of two sizes, each sampled evenly."""
    field = rng.integers(9, size=count)
    return _centres(rng, 9)[field] + np.where(field % 2, 5, 11)[:, None] * _disc(rng, count)


def hedges(rng, count):
    """Trees along the four sides of five fields."""
    field = rng.integers(5, size=count)
    outwards = _directions(rng, count)
    on_square = outwards / np.abs(outwards).max(axis=1, keepdims=True)
    return _centres(rng, 5)[field] + rng.uniform(5, 11, (5, 2))[field] * on_square + rng.normal(0, 0.1, (count, 2))


def dunes(rng, count):
    """Wavy bands side by side."""
    along = rng.uniform(0, 100, count)
    return np.c_[along, 18 * rng.integers(4, size=count) + 4 * np.sin(along / 7) + rng.uniform(-1.5, 1.5, count)]


def deltas(rng, count):
    """Three fans, denser at the tip."""
    fan = rng.integers(3, size=count)
    angle = rng.uniform(0, 2 * np.pi, 3)[fan] + rng.uniform(0, 1, count)
    return 2 * _centres(rng, 3)[fan] + rng.uniform(2, 25, (count, 1)) * np.c_[np.cos(angle), np.sin(angle)]


def herds(rng, count):
    """Long, bell-shaped groups that point in all directions."""
    herd = rng.integers(5, size=count)
    axis = _directions(rng, 5)[herd]
    return _centres(rng, 5)[herd] + axis * rng.normal(0, 4, (count, 1)) + rng.normal(0, 0.7, (count, 2))


# These played no part in choosing the constants of the search. Tune on them, and they no longer test it.
HELD_OUT_SHAPES = (spiral, pivots, hedges, dunes, deltas, herds)


def with_strays(rng, ordinary, count, gap=2.0):
    """Plant half the strays near the ordinary points and half anywhere."""
    distinct = np.unique(ordinary, axis=0)
    tree = cKDTree(distinct)
    spacing = tree.query(distinct, 11)[0][:, -1]
    hosts = rng.integers(len(distinct), size=100 * count)
    reach = spacing[hosts, None] * rng.uniform(gap, 8 * gap, (len(hosts), 1))
    near = distinct[hosts] + reach * _directions(rng, len(hosts))
    low, high = distinct.min(axis=0), distinct.max(axis=0)
    anywhere = rng.uniform(low - 0.1 * (high - low), high + 0.1 * (high - low), near.shape)
    candidates = rng.permutation(np.r_[near, anywhere])
    distance, nearest = tree.query(candidates)
    strays = candidates[distance > gap * spacing[nearest]][:count]
    points = np.r_[ordinary, strays]
    return points, np.arange(len(points)) >= len(ordinary)


def labelled_sets(seed=0, shapes=SHAPES, sizes=SIZES):
    """Yield the shape's name, the points, and which of them are strays."""
    rng = np.random.default_rng(seed)
    for shape in shapes:
        for size, share in sizes:
            yield shape.__name__, *with_strays(rng, shape(rng, size), int(size * share))


def clustered(count, seed=0):
    """Towns of very different widths, in random row order, for measuring speed."""
    rng = np.random.default_rng(seed)
    town = rng.integers(200, size=count)
    centres = rng.uniform(0, 100_000, (200, 2))
    widths = rng.uniform(50, 2000, (200, 1))
    return centres[town] + widths[town] * rng.normal(size=(count, 2))
