"""The report in a notebook, with a kernel that answers from all the records."""
