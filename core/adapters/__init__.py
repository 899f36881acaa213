"""From what Python users have to `Records`. Start reading at `geometry.read_points`.

A data frame is known by its members, so pandas is never imported.
"""
