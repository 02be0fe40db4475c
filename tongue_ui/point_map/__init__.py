"""The Point map page."""
