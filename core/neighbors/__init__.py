"""Finds the nearest neighbours of points and of shapes, with stacks and ties taken into account."""
