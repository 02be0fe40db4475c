"""Asking a model about a photo: what Point map and Screening share."""
