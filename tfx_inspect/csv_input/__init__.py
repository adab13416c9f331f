"""Turns any ordinary CSV into standard CSV, for our own reader and for CsvExampleGen.

sources finds the files. For each, opening and encoding give text, rows splits it, layout finds
the table, numbers surveys the columns, and table joins those into a plan. prepare then leaves
the input where it is, or has staging write the clean copy.
"""
