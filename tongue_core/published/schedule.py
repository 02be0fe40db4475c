"""The stages that both published methods train in: the head, then one more block at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from tongue_core.domain.examples import Example
from tongue_core.domain.progress import CurvePoint
from tongue_core.errors import TongueMapError
from tongue_core.published.networks.backbones import Backbone

MAX_EPOCHS = 60
TRANSFER_RATE = 0.01
TRANSFER_PATIENCE = 10
FINE_TUNING_RATE = 1e-5
FINE_TUNING_PATIENCE = 3

AnyExample = TypeVar("AnyExample", bound=Example)


@dataclass(frozen=True)
class Stage:
    name: str
    blocks: int
    """How many of the backbone's blocks train with the head, counted from the last."""
    learning_rate: float
    max_epochs: int
    patience: int
    """The stage ends after this many epochs in a row without a new lowest validation loss."""

    def __post_init__(self) -> None:
        if self.max_epochs < 1:
            raise TongueMapError("Training needs at least one epoch: raise the limit on epochs.")

    @property
    def effort(self) -> int:
        """A rough share of the progress bar."""
        return 4 + self.blocks if self.blocks else 1


def transfer_stage(max_epochs: int) -> Stage:
    return Stage("Transfer", 0, TRANSFER_RATE, max_epochs, TRANSFER_PATIENCE)


def fine_tuning_stage(backbone: Backbone, blocks: int, max_epochs: int) -> Stage:
    name = f"Fine-tuning {blocks} of {backbone.blocks} blocks"
    return Stage(name, blocks, FINE_TUNING_RATE, max_epochs, FINE_TUNING_PATIENCE)


def hold_out(examples: Sequence[AnyExample]) -> tuple[list[AnyExample], list[AnyExample]]:
    """The examples to learn from, and those to validate on."""
    training = [example for example in examples if not example.validation]
    validation = [example for example in examples if example.validation]
    if not training or not validation:
        raise TongueMapError(
            "The published methods need some patients to learn from and others to validate on: "
            "label photos of more patients, or train the default method."
        )
    return training, validation


def describe_stages(stages: Sequence[Stage], curve: Sequence[CurvePoint], best_stage: str) -> list[str]:
    """Sentences for a methods section, on the epochs that really ran."""
    epochs = Counter(point["stage"] for point in curve)
    sentences = [
        f"{stage.name}: Adam at a learning rate of {stage.learning_rate:g} for {epochs[stage.name]} "
        f"of at most {stage.max_epochs} epochs (early-stopping patience {stage.patience})."
        for stage in stages
    ]
    kept = f"The weights with the lowest validation loss were kept; they came from the stage “{best_stage}”."
    return [*sentences, "The backbone's batch-norm statistics, where it has any, stayed frozen.", kept]
