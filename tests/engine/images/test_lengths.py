import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike import LookalikeError
from lookalike.lengths import format_length, parse_length

QUARTER_MICRON = [
    *("250nm", " 250 NM ", "0.25 \u00b5m", "0,25 \u03bcm", ".25um", "0.25 microns", "2500 \u212b"),
    *("0.25 um/px", "250 nanometers per pixel", "4 px/um", "10 um = 40 pixels", "2.5e-7", 2.5e-7),
    *("2.5E-4 mm", "250\u00a0nm", "0.25\u339b", "0,250 um"),
]
NO_SIZE = [
    *("", "5", "nm", "-5 nm", "0 nm", "5 px", "5 nm/0 px", "1,000 nm", "5 nm/um", "5 furlongs"),
    *("1e999 m", "300 dpi", 0, -1.0, float("nan"), True, None, [1]),
]


def test_a_size_is_read_however_it_is_typed():
    assert {parse_length(text) for text in QUARTER_MICRON} == {2.5e-7}


@pytest.mark.parametrize("text", NO_SIZE)
def test_what_is_no_size_is_refused(text):
    with pytest.raises(LookalikeError, match="with its unit"):
        parse_length(text)


@given(st.floats(-14, 5))
def test_what_is_shown_can_be_typed_again(exponent):
    assert parse_length(format_length(10**exponent)) == pytest.approx(10**exponent, rel=1e-3, abs=0)


def test_the_unit_is_chosen_after_rounding():
    assert [format_length(m) for m in (999.99e-9, 2.5e-7, 30)] == ["1 µm", "250 nm", "30 m"]
