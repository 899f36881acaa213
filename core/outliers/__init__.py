"""Global and local outliers: their scores, their thresholds and their surface. Start at `analysis`."""
