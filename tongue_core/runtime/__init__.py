"""What any program needs from its computer: files, a cache, processes and a data folder."""
