"""Writes a dataset again, with its bad records set apart."""
