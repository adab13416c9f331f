"""What an inspection found, as plain data. `report.json` is these classes, field for field."""
