"""The checks, one module each. `checks/registry.py` lists them."""
