"""Checks of the Windows build and of other browsers, which are too slow for every commit."""
