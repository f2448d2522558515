import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.sources.tables import codes

TEXT = st.text("aé", max_size=9) | st.text("ab", max_size=2).map(lambda s: "x" * 16 + s + "y" * 16)


@given(st.lists(st.none() | TEXT, min_size=1), st.integers(0, 9))
def test_equal_text_and_only_equal_text_shares_a_code(values, cut):
    whole = pa.array(values, pa.large_string())
    text = pa.chunked_array([whole[:cut], whole[cut:]])
    distinct = set(values) - {None}

    with pytest.MonkeyPatch.context() as patch:
        # As when repeats are too rare to show in the sample.
        patch.setattr(codes, "sample_of", lambda text: text[:1])
        found = codes.text_codes(text).tolist()

    assert len(set(zip(values, found, strict=True))) == len(set(values))
    assert set(found) - {-1} == set(range(len(distinct)))
