"""The protocol of Bandit Arena, and the typed vocabulary that the referee and the bots share."""

import os

# gRPC reads these as it loads, and each of our packages imports this one before it.
# Where `subprocess` forks, as on macOS, gRPC's fork handlers write log lines and can abort.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
# gRPC's own resolver does not find the names of a VPN on macOS.
os.environ.setdefault("GRPC_DNS_RESOLVER", "native")
# Otherwise gRPC logs a line when a referee stops while an adapter's connection is still closing.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
