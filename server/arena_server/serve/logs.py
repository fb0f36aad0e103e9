"""The server's log, on standard error: a line of JSON for each event, or columns on a terminal.

No event carries a token, a ticket, a key, or a word that a bot chose.
"""

import logging
import sys

import structlog


def start_logging(level: int = logging.INFO) -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        # Plain, because Rich's tracebacks would print local variables.
        structlog.processors.format_exc_info,
    ]
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(timestamp_key="time", repr_native_str=True)
    formatter = structlog.stdlib.ProcessorFormatter
    # Through `logging`, which takes the libraries' lines too, and survives a full disk.
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter(processor=renderer, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("arena_server").setLevel(level)
    structlog.configure(
        processors=[structlog.stdlib.filter_by_level, *stamps, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
