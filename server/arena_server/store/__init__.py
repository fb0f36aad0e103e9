"""The store: one SQLite file that holds a tournament's pairings, its strategies and its matches."""

from arena_server.store.store import Store

__all__ = ["Store"]
