"""The two papers' methods, with their networks and training loop. The default path never imports them."""
