"""Telling a damaged value in a store from an error of our own."""

from collections.abc import Iterator
from contextlib import contextmanager


class Damage(Exception):
    """Raised inside a transaction, whose database then names its file in an `InputError`."""


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Around code that only turns stored values into objects, and so can fail only by damage."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        # The error's own words could quote a contest's key.
        raise Damage(f"{what} cannot be read") from None


def require(sound: object) -> None:
    """Inside `decoding`, refuse a value that was decoded, but that we never write."""
    if not sound:
        raise ValueError
