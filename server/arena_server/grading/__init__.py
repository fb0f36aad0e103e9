"""What a host takes away from a contest: grades, the standings, the log and the entrants' code."""
