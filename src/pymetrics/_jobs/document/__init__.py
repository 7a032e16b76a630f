"""One tree of blocks, and its layouts as text. Nothing here knows a metric."""
