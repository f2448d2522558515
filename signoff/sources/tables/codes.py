"""Numbering the distinct values of a column of text."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from signoff.sources.tables.conventions import sample_of

# An odd number whose multiples spread evenly over 64 bits.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]


def text_codes(text: pa.ChunkedArray) -> NDArray[np.int64]:
    """From 0 up with no gaps, equal for equal text, and -1 for an empty cell."""
    sample = sample_of(text)
    if not len(sample) or len(sample.unique()) < len(sample):
        return _encoded(text)
    # A hash table of a million different values is slow, so only those that may repeat enter it.
    alike = shared(np.concatenate([_sketch(chunk) for chunk in text.chunks]))
    alike |= text.is_null().to_numpy()
    codes = np.empty(len(text), np.int64)
    codes[alike] = repeated = _encoded(text.filter(alike))
    codes[~alike] = np.arange(len(text) - len(repeated)) + repeated.max(initial=-1) + 1
    return codes


def mix(hashes: Hashes, values: Hashes) -> None:
    hashes ^= values
    hashes ^= hashes >> np.uint64(32)
    hashes *= _SPREAD


def shared(hashes: Hashes) -> NDArray[np.bool_]:
    """Which of them occur more than once."""
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return pd.Series(hashes, copy=False).isin(repeated).to_numpy(copy=True)


def _encoded(text: pa.ChunkedArray) -> NDArray[np.int64]:
    chunks = [chunk.indices.fill_null(-1) for chunk in text.dictionary_encode().chunks]
    return np.concatenate([np.empty(0, np.int64), *chunks], dtype=np.int64)


def _sketch(chunk: pa.Array) -> Hashes:
    """A hash of each value's length and its first and last 16 bytes; 0 for one under 8 bytes."""
    hashes = np.zeros(len(chunk), np.uint64)
    chunk = chunk.cast(pa.large_string())
    _, offsets, data = chunk.buffers()
    if data is None or data.size < 8:
        return hashes
    ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, chunk.offset * 8)
    first, last = ends[:-1], ends[1:] - 8
    # The eight bytes that start at each position.
    words = np.ndarray(data.size - 7, np.uint64, data, strides=1)
    for at in (first, np.minimum(first + 8, last), np.maximum(last - 8, first), last):
        mix(hashes, words[at.clip(0, len(words) - 1)])
    mix(hashes, (last - first).view(np.uint64))
    hashes[last < first] = 0
    return hashes
