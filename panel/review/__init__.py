"""The page for misplaced records: the findings, and a key for each decision."""
