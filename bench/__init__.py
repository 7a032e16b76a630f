"""Benchmarks. `python -m bench --help` lists the sections."""
