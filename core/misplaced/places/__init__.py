"""The places that a table names, and whether each record lies there."""
