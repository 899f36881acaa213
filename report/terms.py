"""What users see in place of the core's names for choices. Saved models depend on their order."""

from ..language import tr


def sensitivities() -> dict[str, str]:
    return {"low": tr("Low"), "medium": tr("Medium"), "high": tr("High")}


def coincident_rules() -> dict[str, str]:
    return {"features": tr("Count every feature"), "locations": tr("Count each location once")}


def searches() -> dict[str, str]:
    return {"recommended": tr("Recommended"), "published": tr("As published")}


def distances() -> dict[str, str]:
    return {"automatic": tr("Automatic"), "planar": tr("Planar"), "ellipsoid": tr("On the ellipsoid")}


def goals() -> dict[str, str]:
    return {"average": tr("Shorten the average distance"), "gap": tr("Close the largest gap")}
