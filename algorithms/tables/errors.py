"""The error for a table that cannot be read rightly."""


class TableError(Exception):
    """Its text is for the user, and names the cause and the remedy."""
