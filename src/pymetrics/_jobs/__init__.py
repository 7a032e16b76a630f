"""Offline jobs: files or tables in, a `Report` out.

`reading` turns a source into chunks, and `counting` feeds them to the counters of one pass.
`running` makes a pass on this machine, and `cluster` on many. `passes` reads as often as the curves
need, and gives the `contents` that a report holds and `output` shows. `evaluate` and `report` can
be imported without pyarrow.
"""
