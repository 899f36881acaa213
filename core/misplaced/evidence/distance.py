"""Evidence in how far a record lies from the main body of its group, or of the layer."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..causes import Cause
from ..claims import Claim


def far_from_body(case: Case) -> Iterator[Claim]:
    yield Claim(Cause.FAR, np.flatnonzero(case.is_detached))


def remote_groups(case: Case) -> Iterator[Claim]:
    """A group with a body of its own may lie far from the others, as a species of another continent does."""
    groups = case.records.groups
    is_at_home = case.is_detached & case.group_has_body & ~case.is_detached_from_group
    is_remote = 2 * np.bincount(groups, case.is_detached) > np.bincount(groups, case.records.usable)
    yield Claim(Cause.VOUCHED, np.flatnonzero(is_at_home & is_remote[groups]))


def among_other_group(case: Case) -> Iterator[Claim]:
    """Where groups keep to their own ground, a detached record may lie on that of another."""
    territories = case.territories
    if territories is None:
        return
    rows = np.flatnonzero(case.is_detached_from_group & (territories.members.of_row >= 0))
    rows = rows[np.isin(case.verdicts.causes[rows], (Cause.FAR, Cause.ELSEWHERE))]
    hosts = territories.hosts(rows)
    has_host = hosts.astype(bool)
    homes = territories.homes(rows[has_host], case.xy, case.ground)
    yield Claim(Cause.OTHER_GROUP, rows[has_host], homes=homes, facts={"host": hosts[has_host]})


EVIDENCE = (far_from_body, remote_groups, among_other_group)
