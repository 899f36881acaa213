"""The page for global and local outliers: charts, a threshold to try, and the outliers by rank."""
