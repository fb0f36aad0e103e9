"""The referee. `core` holds the seven rules; gRPC and in-process play only carry its messages."""
