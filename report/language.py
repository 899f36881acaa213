"""The translator, for the modules that still import it from here."""

from ..language import number, set_translator, tr

__all__ = ["number", "set_translator", "tr"]
