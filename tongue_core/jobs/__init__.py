"""Work that joins the methods to a study, and the processes that run it."""
