"""The main body of the records: where most of them lie. Start reading at `survey.survey`.

A spot is *detached* if the gap between it and the body is wider than its group's *limit*.
"""
