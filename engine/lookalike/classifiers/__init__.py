"""Classifiers, of whole images for Recognise and of pixels for Segment.

`classifier.py` has the protocol. To add a classifier, write a file with a function that fits a
`Training` and returns what can `predict`. Then pair it with a representation, in
`recognition/recogniser.py` or in `segmentation/experts.py`.
"""
