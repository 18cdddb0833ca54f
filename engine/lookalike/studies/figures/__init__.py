"""The figures and tables of both papers, remade from any collection. `catalogue.py` lists them."""
