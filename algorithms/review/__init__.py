"""A review: the result of a detector, in which the user decides what becomes of each record."""
