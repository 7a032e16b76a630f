"""From files and tables to chunks of the columns that a job wants. Nothing here counts.

An `Input` is files or a table, and gives each one's `Schema` before any row.
`stores` lists the files. `files` tells each one's format, and hands it as a `FileSource`
to that format's module, whose `pieces(source)` give `Chunk`s. Parquet, Arrow and tables have types
of their own, and go through `typed`. CSV and JSON are cut into `blocks`, which threads parse.
`arrays` turns a chunk's columns into what counters take. `sql` runs a query over files that
these modules have read.
"""
