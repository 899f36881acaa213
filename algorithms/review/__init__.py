"""A review: the result of a detector, in which the user decides what becomes of each record.

`read` opens one, and `fields` and `place_columns` say what its columns are. `edits` finds what the user has done in
it. From there, `apply` leads to the cleaned data. A `new_review` keeps those edits, or takes over the `previous` one's.
"""
