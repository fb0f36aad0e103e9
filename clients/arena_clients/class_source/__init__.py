"""Writing out a class of a notebook or a script, with only what it uses, as a Python file."""

from arena_clients.class_source.writer import ClassSource, write_class

__all__ = ["ClassSource", "write_class"]
