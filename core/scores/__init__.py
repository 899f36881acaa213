"""How isolated each location is."""
