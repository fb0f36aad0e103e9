"""`arena serve`: start-up, the public gRPC services, admission and the log."""
