"""From scores to a decision: k, the threshold, and where they came from."""
