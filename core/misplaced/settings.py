"""Every tuned constant of the rule, with its reason. `scripts/dev bench rule` shows what each special case is worth.

A score is a ratio: 1 is as far from where it should lie as a right record gets.
"""

# Scores and thresholds

# An outlier scores above this. A step in sensitivity is a factor that a user can see on the map.
THRESHOLDS = {"low": 2.5, "medium": 1.0, "high": 0.4}
# It takes so many records, streets or wide gaps to show a pattern.
FEWEST = 5
# It takes three for two to outvote the third.
QUORUM = 3
# A part that holds over this share of the records is too large to be called wrong for its distance alone.
LARGE_SHARE = 0.2
# What this share of a table does is its habit: lying on land, holding codes, or having one value on a location.
NEARLY_ALL = 0.9

# Columns that name places

# Neighbours agree this well in a column of places, from 0 by chance to 1. Kinds and owners cluster, but less.
AGREEMENT = 0.7
# Less will do under a heading such as "county", since small places have many neighbours across a border.
AGREEMENT_IF_HEADED = 0.3
# The start of a code names an area if so many locations share it, on average. Longer starts are nearly ids.
LOCATIONS_PER_AREA = 8
# If this share of a column's values recur in several regions, they are namesakes rather than wrong labels.
NAMESAKE_SHARE = 0.02
# A column names the places of a map if the map knows this share of its rows: lists lack many villages.
KNOWN_SHARE = 0.3
# And this share of those must lie there, which chance matches never do.
MATCHING_SHARE = 0.6

# The main cluster of a layer, a group or a place

# Its radius holds this share of it: the outskirts, but not the last straggler.
RADIUS_SHARE = 0.98
# Its limit is that radius or, if more, so many of its ordinary gaps. That guards small and sparse samples.
LIMIT_GAPS = 8
# A place need show fewer, since its column tells how large places are.
PLACE_GAPS = 4
# The next right record falls within this share of the limit. A suspect, such as one with a 0, gets no more.
NEAR = 0.25
# One city may hold most records. Gaps that all but this share stay within are then the countryside.
COUNTRYSIDE_SHARE = 0.05
# Scattered errors are stepping stones for each other, so no chain counts beyond so many limits.
LONGEST_CHAIN = 5
# A few records cover little of their ground. With up to so many, a place is taken to be as large as the usual one.
SPARSE = 10

# The score of a column

# Places have ragged outlines, so with nothing in between a record must lie so many limits from its place.
PLACE_LIMITS = 8
# Other places in between show that the gap is no sea or desert. Their number counts to this power,
BETWEEN_POWER = 0.6
# up to so many.
MOST_BETWEEN = 64
# Evidence that is open to an innocent reading, or that may be chance, must be this many times as strong.
WEAKER = 2
# Where nothing tells which of two is wrong, the score stays below this: high in the ranks, but no outlier.
DOUBTFUL = 0.5
# A column is loose, and needs more, if this share of its records lie away from their places. Errors are rarer.
LOOSE_SHARE = 0.05
# A second column that accuses the record raises its score by this share of its own. It may rest on the same mistake.
SECOND_WEIGHT = 0.5
# Where the rest of the row speaks for the record's location, the score is divided by this.
CONFIRMED = 10

# Maps and towns

# The world map's coasts and borders are true to this, and most towns reach no farther.
MAP_NEAR_KM = 20
# It accuses beyond this, since borders are disputed and regions redrawn.
MAP_LIMIT_KM = 60
# It lacks islets, which lie up to this far from their country.
ISLETS_KM = 500
# A record is at sea beyond this, which is farther than the map's coasts are off.
SEA_KM = 30
# This share of the layer's size is a short way: a table of the world takes in islets that one of a county does not.
LAYER_SHARE = 0.05
# A user's outlines are true to this.
OUTLINE_KM = 0.1
# A town accuses beyond so many times the distance that three quarters of the records stay within.
TOWN_DISTANCES = 8
# It also reaches this far for each square root of an inhabitant: 50 km for a million.
TOWN_REACH_KM = 0.05

# Repairs

# A repair must bring a record this many times nearer to where it should lie, or it may well fit by chance.
GAIN = 5
# It is no accident if it carries the record so many times the size of its target.
LONG_LEAP = 20
# Up to this share of the records that are tried fit one repair by chance.
CHANCE_SHARE = 0.05
# A record is rounded if it has so many digits fewer than is usual. One or two fewer happen by chance.
FEWER_DIGITS = 3
# With a smaller share of its records on the globe, a layer is taken not to be in degrees at all.
FEWEST_DEGREES = 0.05
