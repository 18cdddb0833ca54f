def test_curves_grow_under_their_hull(user, window):
    user.visit("Tune")
    user.click(window.tune.button)
    *curves, hull = window.tune.plot.series
    assert [curve.name for curve in curves] == ["DCT", "PCA"]
    assert max(hull.y) == max(max(curve.y) for curve in curves) == 100
