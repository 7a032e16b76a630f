"""From files and tables to batches of the columns a job names. Nothing here counts."""
