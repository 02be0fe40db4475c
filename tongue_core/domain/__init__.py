"""Plain values that every other package shares: classes, strokes, dots, lesions, examples and answers."""
