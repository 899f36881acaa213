"""What the heading and the values of a table's column say about it, in QGIS and in Python alike."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..language import without_accents

# So many of a table's first rows are enough to tell which columns name them.
NAMING_SAMPLE = 300

# Headings, in the main European languages.
NAME_HEADING = re.compile(r"name|nombre|naam|nazwa|title|titulo|label|\b(nome?|navn|namn|site|station|species)\b")
CODE_HEADING = re.compile(r"code\b|\b(id|cod|codigo|key|no|nr|num|number|ref)\b")
# Row numbers that a format adds, and the texts that we add.
OWN_HEADING = re.compile(
    r"(fid|ogc_fid|out_note|out_cause|out_origin|out_comment?|fix_crs|decision|nearest|reason|action)(_\d+)?",
    re.IGNORECASE,
)

LONGEST_NAME = 100  # characters; a longer text is a description
MOST_DESCRIBING = 4


def heading_words(heading: str) -> list[str]:
    """Its words and numbers, however they are joined, without case or accents: "decimalLongitude_2" has three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_accents(heading))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def naming_column(samples: Mapping[int, tuple[str, list[str]]]) -> int | None:
    """The column by which a person would name the rows, if any serves. Each has its heading and its first texts."""
    merits = {index: _merit(*sample) for index, sample in samples.items() if not OWN_HEADING.fullmatch(sample[0])}
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best is not None and any(merits[best]) else None


def describing_columns(samples: Mapping[int, tuple[str, list[str]]]) -> list[int]:
    """The first few columns of words that differ between rows, such as a kind, a town and a state."""
    return [
        index
        for index, (heading, texts) in samples.items()
        if not OWN_HEADING.fullmatch(heading) and 2 * sum(map(_is_wording, texts)) > len(texts) and len(set(texts)) > 1
    ][:MOST_DESCRIBING]


def _merit(heading: str, texts: list[str]) -> tuple[float, ...]:
    """How well a field names features. The first entry counts most, and all are 0 if it does not serve."""
    filled = [text for text in texts if text.strip()]
    if len(filled) < len(texts) / 2:
        return ()
    variety = len(set(filled)) / len(texts)
    is_unique = variety >= 0.9
    is_words = sum(map(_is_wording, filled)) > len(filled) / 2
    words_of_heading = " ".join(heading_words(heading))
    is_called_name = bool(NAME_HEADING.search(words_of_heading))
    is_called_code = bool(CODE_HEADING.search(words_of_heading))
    # A bare number is a measurement, unless its heading says otherwise.
    is_code = is_called_name or is_called_code or all(re.fullmatch(r"\w*[^\W\d][\w-]{0,15}", text) for text in filled)
    return (
        is_words and is_called_name and variety >= 0.5,
        is_words and is_unique,
        is_called_name and is_unique,
        is_code and is_unique,
        is_words and is_called_name,
        variety if is_words and len(set(filled)) > 1 else 0,
    )


def _is_wording(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return 0.6 * len(text) < letters and len(text) <= LONGEST_NAME and "://" not in text
