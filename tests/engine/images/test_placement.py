import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from lookalike.images.placement import Fingerprint, PixelMap, place, place_on_trust
from lookalike.io.encode import decode_thumbnail, encode_thumbnail
from tests.pictures import KINDS, texture


def fingerprint(pixels):
    small = Image.fromarray(decode_thumbnail(encode_thumbnail(pixels))).convert("F")
    return Fingerprint(small, np.array([(0, 0), pixels.shape[:2]], float), pixels.shape[:2])


def found(old, new):
    return place(fingerprint(old), fingerprint(new))


@given(st.integers(0, 3), st.booleans(), st.tuples(*[st.integers(0, 110)] * 4))
def test_a_turned_crop_is_placed_to_the_pixel(turns, mirrored, cuts):
    def edited(plane):
        top, bottom, left, right = cuts
        part = plane[top : 512 - bottom, left : 512 - right]
        return np.rot90(part, turns)[:: -1 if mirrored else 1]

    marks = np.arange(512 * 512).reshape(512, 512)
    placement = found(data.gravel(), edited(data.gravel()))
    assert (placement.is_certain, placement.changed) == (True, ())
    np.testing.assert_array_equal(placement.map.moved(marks, edited(marks).shape), edited(marks))


def test_a_reduced_crop_gives_its_scale_and_the_whole_is_found_from_it():
    whole = data.coffee()
    part = np.asarray(Image.fromarray(whole[40:340, 100:500]).resize((200, 150), Image.LANCZOS))
    for mapping in (found(whole, part).map, found(part, whole).map.inverse):
        assert mapping.scale == pytest.approx((0.5, 0.5), rel=0.005)
        np.testing.assert_allclose(mapping(np.array([40, 100])), 0, atol=0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_edits_are_placed_and_other_pictures_of_the_kind_are_not(kind):
    original = texture(kind, 0, (120, 160))
    Image.fromarray(original).save(jpeg := io.BytesIO(), "JPEG", quality=40)
    for edit in (np.asarray(Image.open(jpeg)), original // 2 + 30):
        assert found(original, edit).map == PixelMap()
    painted = original.copy()
    painted[:50, :70] = 255
    placement = found(original, painted)
    assert [placement.keeps(np.array([at])) for at in ((20, 30), (100, 120))] == [False, True]
    for other in (texture(kind, seed, (120, 160)) for seed in range(1, 9)):
        other[100:] = original[100:]  # an instrument's information bar
        assert found(original, other) is None


def test_stripes_do_not_say_where_they_were_cropped():
    stripes = np.tile(texture("down", 0, (1, 160)), (160, 1))
    placement = found(stripes, stripes[4:154, 10:150])
    assert placement is None or not placement.is_certain


def test_on_trust_a_negative_is_placed_but_another_picture_is_not():
    old = fingerprint(original := texture("moss", 0, (96, 96)))
    negative = fingerprint(255 - original[::-1])
    assert (place(old, negative), place_on_trust(old, negative).map.scale) == (None, (-1, 1))
    assert place_on_trust(old, fingerprint(texture("moss", 1, (96, 96)))) is None
