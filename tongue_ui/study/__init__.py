"""The parts of the Study page."""

JOBS = "study"
