"""Work that brings files into a study and takes them out again."""
