"""Offline jobs: files or tables in, a `Report` out.

`reading` turns a source into batches, `counting` feeds them to a `Tally` of counters, and `output`
shows the finished `Report`. `evaluate` and `report` can be imported without pyarrow.
"""
