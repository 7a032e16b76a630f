"""The `pymetrics` command."""
