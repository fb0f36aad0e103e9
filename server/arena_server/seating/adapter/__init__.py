"""The adapter, which takes a seat over gRPC for a bot that has a process for each lane."""
