"""From results to files and tables: all of them, or none. Start at `transaction`."""
