"""What the server, which saves a DataFrame, and `table`, which reads one, must agree on."""

from collections.abc import Sequence

INDEX_FIELD = "__index_level_0__"
"""The field of a record array that holds the index. pandas calls it so in Parquet files."""


def joined_levels(levels: Sequence[Sequence[str]]) -> list[str]:
    """One name for each column, from the `levels` of a header that tell columns apart."""
    telling = [level for level in levels if len(set(level)) > 1] or levels[-1:]
    return [" ".join(" ".join(parts).split()) for parts in zip(*telling, strict=True)]
