"""What each task shows: its columns in `layout.py`, and on a page the sections of its `View`."""
