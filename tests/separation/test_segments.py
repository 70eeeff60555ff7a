import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from srcnum_hw.frame import Frame
from srcnum_hw.separation.extraction import Extraction
from srcnum_hw.separation.pieces import Piece
from srcnum_hw.separation.segments import cut


@given(
    frames=st.lists(st.tuples(st.integers(1, 3000), st.booleans()), min_size=1, max_size=8),
    length=st.integers(512, 2000),
)
def test_every_sample_is_kept_once_and_no_segment_spans_a_gap(frames, length):
    ends = np.cumsum([size for size, _ in frames])
    source = [
        Frame(np.tile(np.arange(end - size, end), (2, 1)), flags=("gap",) * gap)
        for (size, gap), end in zip(frames, ends, strict=True)
    ]
    gaps = [frame.iq[0, 0] for frame in source if frame.flags]
    segments = list(cut(source, length))
    kept = np.concatenate([segment.frame.iq[0, segment.kept] for segment in segments])
    np.testing.assert_array_equal(kept, np.arange(ends[-1]))
    for segment in segments:
        assert segment.frame.iq[0, 0] == segment.start
        assert segment.frame.n_samples <= 1.5 * length
        assert not np.isin(gaps, segment.frame.iq[0, 1:]).any()


@given(
    first=st.integers(-400, 300),
    count=st.integers(1, 100),
    decimation=st.sampled_from([1, 2, 8]),
)
def test_decimated_samples_are_those_of_the_shifted_signal(first, count, decimation):
    (segment,) = cut([Frame(np.zeros((2, 1024)))], 1024)
    values = np.random.default_rng(count).standard_normal(2 * count).view(complex)
    piece = Piece(None, Extraction(values, None, 0, None, first_bin=first), segment)
    center = (first + count // 2) / 1024
    frequencies = np.arange(first, first + count) / 1024 - center
    times = np.arange(0, 1024, decimation)
    expected = np.exp(2j * np.pi * np.outer(times, frequencies)) @ values / 32
    np.testing.assert_allclose(piece.samples(center, decimation), expected, atol=1e-4)
