"""Making the C library reuse freed memory, which speeds up a run of large messages."""

import numpy as np

_KEPT_BYTES = 2**24


def keep_freed_memory() -> None:
    """Stop the C library from returning each block's buffers to the system, and faulting them in.

    glibc keeps freed memory up to twice the largest block that it has seen freed (mallopt(3),
    M_MMAP_THRESHOLD). This one is never touched, so it costs nothing, there or elsewhere.
    """
    np.empty(_KEPT_BYTES, np.uint8)
