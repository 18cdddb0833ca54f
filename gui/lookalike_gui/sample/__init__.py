"""Sample: what can this representation not tell apart?"""
