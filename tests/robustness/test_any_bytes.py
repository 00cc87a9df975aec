import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.robustness.targets import TARGETS

pytestmark = pytest.mark.slow

_TROUBLE = [b"\r", b"\n", b"\r\n", b".", b"\0", b"\xff", b" ", b'"', b"=?", b"<", b"-", b"9" * 30]


@st.composite
def damaged(draw, samples):
    """Random bytes would not get past a parser's first check."""
    data = bytearray(draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(0, 6))):
        at = draw(st.integers(0, len(data)))
        data[at : at + draw(st.integers(0, 9))] = draw(
            st.sampled_from(_TROUBLE) | st.binary(max_size=4)
        )
    return bytes(data)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.__name__)
@settings(max_examples=400)
@given(data=st.data())
def test_any_bytes_give_a_result_or_the_one_known_error(target, data):
    target(data.draw(damaged(TARGETS[target]) | st.binary()))
