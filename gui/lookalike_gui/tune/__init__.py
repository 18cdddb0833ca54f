"""Tune: which features suit my collection?"""
