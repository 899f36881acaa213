"""The dock in which a user explores or reviews a result. It knows a layer's fields and metadata, and no run.

Start at `dock.py`, which gives the active layer a `review_page` or a `threshold_page`. Both build on `layer_page`,
which reads and edits the layer, and on `saving`, which sees the edits into the file. A review's page
has a `finding_list`, and shows the `evidence` on the map.
"""
