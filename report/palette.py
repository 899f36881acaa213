"""The colours that the map and the report share."""

ORANGE = "#f07d00"
DARK_ORANGE = "#5c3000"
GREY = "#808080"
LIGHT_GREY = "#c4c4c4"
NOT_JUDGED = "#6f8fb0"
INK = "#222222"
BLUE = "#2166ac"
