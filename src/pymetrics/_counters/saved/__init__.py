"""The saved format, the steps up from its old versions, and old pickles."""
