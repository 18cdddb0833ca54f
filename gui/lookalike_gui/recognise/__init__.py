"""Recognise: which representation names my images best?"""
