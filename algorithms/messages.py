"""Error messages: naming a parameter, hiding credentials, and saying what to install."""

from __future__ import annotations

import re
import sys
from importlib import import_module

from qgis.core import QgsProcessingAlgorithm

from ..language import tr
from .compat import QgsProcessingException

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


def require(*modules: str) -> None:
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            package = module.partition(".")[0]
            cause = tr("The Python package {package} is missing or broken ({error}).")
            raise QgsProcessingException(
                " ".join([cause, _remedy(), tr("Then restart QGIS.")]).format(package=package, error=error)
            ) from error


def _remedy() -> str:
    if "conda" in sys.version:
        return tr("Install it in this environment with: conda install -c conda-forge {package}")
    return {
        "win32": tr("Run the OSGeo4W Setup program, choose Advanced Install and select python3-{package}."),
        "darwin": tr(
            "Some macOS installers of QGIS 3 leave it out. Install QGIS 4, or QGIS from conda-forge with: "
            "conda create -n qgis -c conda-forge qgis scipy matplotlib"
        ),
    }.get(
        sys.platform,
        tr("Install it with your package manager; on Debian or Ubuntu: sudo apt install python3-{package}"),
    )
