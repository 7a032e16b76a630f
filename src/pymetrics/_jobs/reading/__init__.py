"""From files and tables to chunks of the columns a job names. Nothing here counts."""
