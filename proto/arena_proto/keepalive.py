"""The pings by which a public server and its callers notice a dropped link.

A private referee and its bots send none, because Ctrl-Z can stop one side for any time.
"""

PING_SECONDS = 15
"""The silence after which a server pings a caller, and lets a caller ping it."""

SLOW_PING_SECONDS = 310
"""For a server that names no interval. gRPC by default hangs up on pings under 300 s apart."""

_ANSWER_SECONDS = 30


def ping_options(seconds: float) -> list[tuple[str, int]]:
    """gRPC's options to ping after `seconds` of silence, and to hang up if no answer comes."""
    answer = int(1000 * min(2 * seconds, _ANSWER_SECONDS))
    return [
        ("grpc.keepalive_time_ms", int(1000 * seconds)),
        # Which of these two counts depends on gRPC's version.
        ("grpc.keepalive_timeout_ms", answer),
        ("grpc.http2.ping_timeout_ms", answer),
        ("grpc.http2.max_pings_without_data", 0),  # No limit, where the default is two.
    ]


def server_ping_options(seconds: float) -> list[tuple[str, int]]:
    """The same for a server, which also pings idle callers, and accepts its callers' pings."""
    return [
        *ping_options(seconds),
        ("grpc.keepalive_permit_without_calls", 1),
        # Half, because a network can deliver two pings closer together than they were sent.
        ("grpc.http2.min_ping_interval_without_data_ms", int(500 * seconds)),
    ]
