"""Search: what else looks like this?"""
