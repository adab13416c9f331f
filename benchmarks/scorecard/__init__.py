"""Plants faults in real data, and counts how many are found and how many alarms are false."""
