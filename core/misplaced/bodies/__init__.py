"""The main body of the records: where most of them lie, and what is detached from that."""
