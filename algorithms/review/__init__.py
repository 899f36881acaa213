"""A review: the result of a detector, in which the user decides what becomes of each record.

- `fields` says which fields are ours, and `core.origins` what each record remembers in OUT_ORIGIN.
- `layer` writes a new review. It carries earlier work over, from its input or from a `previous` review.
- `reading` turns a review into the `work` that it holds, with the `history` of each record's place.
- `outcome` decides from that work what becomes of each record; `contents.cleaning` makes the tables.
- `guard` keeps any output from replacing a review that holds work.
"""
