"""Where things are, and how far apart. Start reading at `metric.Metric`."""
