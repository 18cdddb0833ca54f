"""Image registration: laying one picture over another that may be a crop, a turn or a tilt of it.

A *matrix* is affine and (3, 3). It takes a point (x, y, 1) of the other picture to the same point
of the first, both in shares of their sides.

The first use waits for numba, so each kernel is plain loops over arrays that its caller makes.
"""
