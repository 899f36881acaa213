"""The kinds of evidence, by what they look at. rule.py lists them."""
