"""The classes, strokes to pixels, and pixels to dots."""
