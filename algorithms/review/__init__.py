"""A review: the result of a detector, in which the user decides what becomes of each record.

Start at `reader`, which each detector wraps around its input. `fields` says which fields are ours.

- `entries` are what a new review takes over from its input, or from a `previous` one. `steps.review_layer` writes it.
- `reading` finds the `work` in a review, and `outcome` decides what becomes of each record.
- `guard` keeps any run from overwriting that work.

The words of this package:

- A *place* is a record's x and y. Its *origin* is its place when it was judged, kept in OUT_ORIGIN.
- The *traits* are what OUT_ORIGIN says of the input as a whole. Without them, `version_1` has to guess.
- A *pair* is the two columns that hold the places, or the one that holds both coordinates.
- A *fix* is FIX_X and FIX_Y, proposed by the detector or typed by the user.
- A *correction* is a new place that the user gave by dragging the point or editing a pair. `history` finds those.
- *Work* is all that the user has done: decisions, typed fixes and corrections.
"""
