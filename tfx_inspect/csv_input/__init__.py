"""Makes any ordinary CSV fit for CsvExampleGen, without importing TFX.

sources finds the files. For each, opening and encoding give text, rows splits it, layout finds
the table, numbers surveys the columns, and table joins those into a plan. prepare then leaves
the input where it is, or has staging write the clean copy.
"""
