"""What a job counts with. It reads counters through `groups.py` and `direct.py` of `_counters`."""
