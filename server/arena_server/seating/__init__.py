"""Starting two bots and connecting them to a referee, in this process or over gRPC."""
