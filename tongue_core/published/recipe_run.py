"""Running one recipe on a study's photos, up to the logits of the validation photos."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np

from tongue_core.domain.arrays import Array, Rgb, resize
from tongue_core.domain.examples import Picture, ScreeningExample
from tongue_core.domain.progress import Progress, part
from tongue_core.networks.weights import weights_tag
from tongue_core.published.checkpoint import TrainingState, checkpoint_path
from tongue_core.published.epochs import Samples, TrainingData, fit
from tongue_core.published.networks.backbones import backbone_named
from tongue_core.published.networks.classifier import Classifier
from tongue_core.published.recipe import BATCH_SIZE, INPUT_SIZE, Recipe, augmented, class_weights
from tongue_core.published.schedule import hold_out
from tongue_core.runtime.cache import ArrayCache

DECODED_LONG_SIDE = 4 * INPUT_SIZE


@dataclass(frozen=True)
class Learned:
    state: TrainingState
    class_weights: Array
    validation_logits: Array
    """A row for each validation example, in their order."""


def network_input(picture: Picture, cache: ArrayCache) -> Rgb:
    """The whole photo, stretched to a square."""
    return cache.get(
        picture.key,
        f"square-{INPUT_SIZE}",
        lambda: resize(picture.load(DECODED_LONG_SIDE), INPUT_SIZE, INPUT_SIZE),
    )


def learn(
    recipe: Recipe,
    examples: Sequence[ScreeningExample],
    classes: Sequence[str],
    *,
    cache: ArrayCache,
    progress: Progress,
    seed: int,
    checkpoints: Path | None,
) -> Learned:
    """`classes` are the head's outputs: each needs a photo that is not held out for validation."""
    # A validation photo of a class that is never learned has no loss, but still gets an answer.
    training, validation = hold_out([example for example in examples if example.diagnosis in classes])
    backbone = backbone_named(recipe.backbone)
    progress(0, f"Loading {backbone.title}")
    classifier = Classifier(backbone, len(classes), seed)
    photos = _Photos(classifier, classes, cache)
    features = photos.pretrained_features(training, part(progress, 0, 0.07))
    validation_features = photos.pretrained_features(validation, part(progress, 0.07, 0.1))
    classifier.adapt_head(features)

    inputs, validation_inputs = photos.inputs(training, recipe.augment), photos.inputs(validation, False)
    data = TrainingData(
        features=(
            Samples(inputs.labels, lambda chosen, random: photos.extract(inputs.load(chosen, random)))
            if recipe.augment
            else Samples.of(features, inputs.labels, np.arange(len(training)))
        ),
        validation_features=Samples.of(
            validation_features, validation_inputs.labels, np.arange(len(validation))
        ),
        inputs=inputs,
        validation_inputs=validation_inputs,
        first_block=0,
        class_weights=class_weights(np.bincount(inputs.labels)) if recipe.balance else np.ones(len(classes)),
        batch_size=BATCH_SIZE,
    )
    identity = [(example.picture.key, example.diagnosis, example.validation) for example in examples]
    checkpoint = checkpoint_path(
        checkpoints, weights_tag(backbone.name), asdict(recipe), seed, classes, identity
    )
    training_progress = part(progress, 0.1, 0.97)
    state = fit(classifier, recipe.stages, data, seed=seed, progress=training_progress, checkpoint=checkpoint)

    _, held_out = hold_out(examples)
    final_features = photos.features if recipe.fine_tune else photos.pretrained_features
    logits = classifier.head(final_features(held_out, part(progress, 0.97, 1)))
    return Learned(state, data.class_weights, keras.ops.convert_to_numpy(logits))


class _Photos:
    """Feeds examples to a classifier, holding the pixels of one batch at a time."""

    def __init__(self, classifier: Classifier, classes: Sequence[str], cache: ArrayCache) -> None:
        self.classifier, self.classes, self.cache = classifier, classes, cache
        self.extract = classifier.feature_extractor()

    def inputs(self, examples: Sequence[ScreeningExample], augment: bool) -> Samples:
        def load(chosen: Array, random: np.random.Generator) -> Array:
            squares = [network_input(examples[index].picture, self.cache) for index in chosen]
            views = [augmented(square, random) for square in squares] if augment else squares
            return self.classifier.prepare(np.stack(views))

        return Samples(np.array([self.classes.index(example.diagnosis) for example in examples]), load)

    def features(self, examples: Sequence[ScreeningExample], progress: Progress) -> Array:
        """From the backbone as it is now."""
        return self._each(examples, self._features_of, progress)

    def pretrained_features(self, examples: Sequence[ScreeningExample], progress: Progress) -> Array:
        """Cached, and so only for as long as the backbone has its published weights."""
        variant = f"{weights_tag(self.classifier.backbone.name)}-f32-pooled-{INPUT_SIZE}"

        def cached(picture: Picture) -> Array:
            return self.cache.get(picture.key, variant, partial(self._features_of, picture))

        return self._each(examples, cached, progress)

    def _features_of(self, picture: Picture) -> Array:
        return self.extract(self.classifier.prepare(network_input(picture, self.cache))[None])[0]

    def _each(
        self, examples: Sequence[ScreeningExample], compute: Callable[[Picture], Array], progress: Progress
    ) -> Array:
        rows = []
        for done, example in enumerate(examples):
            progress(done / len(examples), f"Passing the photos through {self.classifier.backbone.title}")
            rows.append(compute(example.picture))
        return np.stack(rows)
