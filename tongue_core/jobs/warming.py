"""Getting a worker ready for the first answer while the browser is still opening."""

import numpy as np

from tongue_core.networks import features


def load_networks() -> None:
    """Fetch the weights if need be, and compile the pass that every default answer begins with."""
    features.tokens_of(np.zeros((features.SIZE, features.SIZE, 3), np.uint8))
