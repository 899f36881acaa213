"""From what Python users have to `Records`. A data frame is known by its members, so pandas is never imported."""
