"""The adapter, which plays a seat for a bot that has a process for each lane."""
