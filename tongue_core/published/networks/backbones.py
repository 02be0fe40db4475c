"""The three convolutional backbones of the papers: what can be said of them without TensorFlow."""

from dataclasses import dataclass

from tongue_core.errors import TongueMapError
from tongue_core.networks.weights import IMAGENET_MEAN, IMAGENET_STD


@dataclass(frozen=True)
class Backbone:
    name: str
    """Its key in `weights.SOURCES`, and the name of the module that builds it."""
    title: str
    blocks: int
    """How many steps fine-tuning takes to reach the input."""
    mean: tuple[float, float, float] = IMAGENET_MEAN
    deviation: tuple[float, float, float] = IMAGENET_STD
    ends_with_pooling: bool = False


VGG16 = Backbone("vgg16", "VGG16", blocks=5, ends_with_pooling=True)
INCEPTION_RESNET_V2 = Backbone(
    "inception_resnet_v2",
    "Inception-ResNet-V2",
    blocks=4,
    mean=(0.5, 0.5, 0.5),
    deviation=(0.5, 0.5, 0.5),
)
EFFICIENTNET_B0 = Backbone("efficientnet_b0", "EfficientNetB0", blocks=7)

BACKBONES = {backbone.name: backbone for backbone in (VGG16, INCEPTION_RESNET_V2, EFFICIENTNET_B0)}


def backbone_named(name: str) -> Backbone:
    if name not in BACKBONES:
        raise TongueMapError(f"There is no backbone called {name!r}: choose one of {', '.join(BACKBONES)}.")
    return BACKBONES[name]
