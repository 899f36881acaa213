"""The apostrophe that keeps a spreadsheet from computing a text: putting it on, and taking it off again."""

from __future__ import annotations

import re
from collections.abc import Sequence

# Text that a spreadsheet would compute. A number or a coordinate, such as -10,5 or -10°30'S, is left alone.
FORMULA = re.compile(r"""[=@]|[+-](?![.,]?\d[\d.,°º'′’"″ ]*(e[+-]?\d+)?[NSEWO]?\Z)""", re.IGNORECASE)  # noqa: RUF001

# A file with one of these columns was written by this plugin. In any other, an apostrophe is the owner's text.
OUR_COLUMN = re.compile(r"(OUTLIER|OLD_X|REASON)(_\d+)?")


def guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def has_formula(texts: Sequence[str]) -> bool:
    """The quick look at the whole column settles it for most."""
    return any(map("".join(texts).__contains__, "=@+-")) and any(map(FORMULA.match, texts))


def unguarded(texts: Sequence[str]) -> Sequence[str]:
    """The texts as they were before they were guarded."""
    if "'" not in "".join(texts):
        return texts
    return [text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text for text in texts]


def may_be_guarded(names: Sequence[str]) -> bool:
    """Whether a file with these columns is one of our results."""
    return any(map(OUR_COLUMN.fullmatch, names))
