"""The parts of the Review and Metrics pages."""
