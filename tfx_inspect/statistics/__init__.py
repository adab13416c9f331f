"""The statistics that every feature has, whatever its role: counts, numbers and strings."""
