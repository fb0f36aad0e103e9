"""Two bots at a referee, in this process or over gRPC."""
