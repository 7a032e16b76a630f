"""What each task shows people, beyond what all do."""
