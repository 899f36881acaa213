"""Everything that knows QGIS. Start reading at `scoring`, which shows a whole run.

Each algorithm has a file of its own, and `base` has what they share. In the order of a run: `parameters` defines the
dialog, `arguments` reads its values, and `setup` turns them into readers and a transaction. `read` gives the records,
`run` moves the progress bar and writes the log, and `write` stores the outputs, with their look from `styles`.
`review` looks after the user's decisions.
"""
