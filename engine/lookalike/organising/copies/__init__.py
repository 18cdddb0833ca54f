"""Finding the pictures that are copies of each other, and those that are only similar shots.

Likely pairs are aligned as icons, compared as thumbnails, and confirmed on their files. The limits
were chosen on copies planted among 300 of Corel-1k's photographs and scikit-image's pictures,
against neighbouring shots in ORL and COIL-100, and made-up forms and letters.

*Planes* are a picture as (1 or 3, height, width) float32.
"""
