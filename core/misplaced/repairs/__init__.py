"""Undoing slips, and deciding whether the result can be trusted."""
