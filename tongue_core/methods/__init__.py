"""The default methods. They work on arrays and know nothing of a study."""
