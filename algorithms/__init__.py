"""Everything that knows QGIS. Start reading at `global_outliers`, which shows a whole run.

Each algorithm has a file of its own, and `base` has what they share. In the order of a run: `parameters` reads the
dialog, `read` the inputs, and `steps` has the parts that several runs have in common. `contents` and `styles` say
what a result holds and how it looks, and `output` writes it safely. `review` looks after the user's decisions.
"""
