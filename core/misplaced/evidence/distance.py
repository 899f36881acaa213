"""Evidence in how far a record lies from the main body of its group."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...labels import label_text
from ..case import Case
from ..causes import Cause
from ..claims import Claim


def far_from_body(case: Case) -> Iterator[Claim]:
    yield Claim(Cause.FAR, np.flatnonzero(case.is_detached))


def among_other_group(case: Case) -> Iterator[Claim]:
    spots = case.survey.spots
    rows = spots.rows_on(case.survey.hosts >= 0)
    hosts = spots.labels[case.survey.hosts[spots.of_row[rows]]]
    names = np.array([label_text(case.records.labels[host]) for host in hosts.tolist()], object)
    yield Claim(Cause.OTHER_GROUP, rows, facts={"other": names})


EVIDENCE = (far_from_body, among_other_group)
