"""Streaming state: update, merge, reset and save."""
