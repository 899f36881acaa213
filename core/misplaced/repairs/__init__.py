"""Undoing slips, and deciding whether the result can be trusted. Start reading at `trial.try_repairs`.

A repaired record must land near its *homes*: the main body that it left, and its fellows in each place that it
names. Each of those is a *witness*. Another repair that fits nearly as well is a *rival*.
"""
