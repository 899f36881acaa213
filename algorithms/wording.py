"""The parts of a message: the name of a parameter, and text without its credentials."""

from __future__ import annotations

import re

from qgis.core import QgsProcessingAlgorithm

from ..language import tr

# The value of a password or the like, bare or in quotes, and the password in a URL or an Oracle address.
CREDENTIAL = re.compile(
    r"""((?:password|passwd|pwd|token|secret|api_?key|signature)\s*=\s*|://[^\s/:]*:(?=\S*@)|OCI:\w+/)"""
    r"""(?:(?<=:)\S*(?=@)|'(?:\\.|[^'\\])*'|"[^"]*"|(?:\\.|[^\s”»])*)""",
    re.IGNORECASE,
)


def redacted(text: str) -> str:
    return CREDENTIAL.sub(r"\1…", text)


def parameter_title(algorithm: QgsProcessingAlgorithm, name: str) -> str:
    """Names a parameter for users of the dialog and of scripts alike."""
    definition = algorithm.parameterDefinition(name)
    return f"“{definition.description()}” ({name})" if definition else name


def cannot_be(algorithm: QgsProcessingAlgorithm, name: str, value: object) -> str:
    """The sentence with which the refusal of a value begins."""
    return tr("{parameter} cannot be “{value}”.").format(
        parameter=parameter_title(algorithm, name), value=redacted(str(value))
    )
