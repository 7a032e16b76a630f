"""Living in a host process: threads, locks, optional libraries, warnings and files."""
