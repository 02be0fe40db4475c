"""Grad-CAM on a convolutional backbone's last convolution."""

from collections.abc import Callable

import tensorflow as tf

from tongue_core.domain.arrays import Array
from tongue_core.published.networks.classifier import Classifier, compiled
from tongue_core.published.networks.pretrained_layers import Tensor


def compile_grad_cam(classifier: Classifier) -> Callable[[Array], tuple[Array, Array]]:
    """From prepared photos to their logits and their (photos, classes, rows, columns) maps, 0 to 1."""

    def logits_and_maps(prepared: Tensor) -> tuple[Tensor, Tensor]:
        convolved = classifier.convolve(prepared)
        # On logits, since a saturated softmax has no gradient.
        with tf.GradientTape(persistent=True, watch_accessed_variables=False) as tape:
            tape.watch(convolved)
            logits = classifier.head(classifier.pool(convolved))
            scores = tf.unstack(logits, axis=-1)
        weights = [tf.reduce_mean(tape.gradient(score, convolved), axis=(1, 2)) for score in scores]
        maps = tf.nn.relu(tf.einsum("byxc,kbc->bkyx", convolved, tf.stack(weights)))
        return logits, tf.math.divide_no_nan(maps, tf.reduce_max(maps, axis=(2, 3), keepdims=True))

    return compiled(logits_and_maps)
