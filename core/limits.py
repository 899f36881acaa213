"""Sizes beyond which a job is refused at once, instead of exhausting memory or patience."""

MAX_NEIGHBORS = 5_000
MAX_POINTS_TIMES_NEIGHBORS = 1_500_000_000
MAX_RASTER_CELLS = 400_000_000
MAX_NEW_SITES = 1_000
# Squares of larger coordinates could overflow.
MAX_COORDINATE = 1e100
