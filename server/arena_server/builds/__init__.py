"""Submitted bots in other languages than Python: their sources, toolchains and builds."""
