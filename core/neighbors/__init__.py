"""Finds each point's nearest neighbours, with stacks and ties taken into account."""
