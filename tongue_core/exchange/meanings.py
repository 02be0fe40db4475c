"""From the names, colours and values in a set of labels to the study's classes."""

from collections.abc import Set
from dataclasses import dataclass

import cv2
import numpy as np

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.errors import TongueMapError
from tongue_core.exchange.import_choices import ANY_NAME, ImportChoices, Rest
from tongue_core.formats.annotations import UNMARKED, Regions, tidy_class
from tongue_core.formats.label_pictures import BLACK

CLASS_WORDS = {label.word: label for label in (Label.ABNORMAL, Label.NORMAL, Label.OTHER, Label.UNSURE)}
_PLAIN = {
    **CLASS_WORDS,
    "green": Label.NORMAL,
    "blue": Label.ABNORMAL,
    **dict.fromkeys((UNMARKED, BLACK, "background", "_background_"), Label.UNPAINTED),
}
_BESIDE_BLUE = {"red": Label.OTHER, "yellow": Label.UNSURE}
"""In a set with no blue, either could be the lesion."""
_VALUE_NAMES = {"0": BLACK, "255": "white"}


@dataclass(frozen=True)
class Meanings:
    labels: dict[str, Label]
    unknown: list[str]
    needs_rest: bool

    @staticmethod
    def of(names: Set[str], choices: ImportChoices, *, complete: bool = False) -> "Meanings":
        """`names` are all that the set uses. A `complete` set says itself that its black is other."""
        labels = {**_PLAIN, **(_BESIDE_BLUE if "blue" in names or complete else {})}
        if complete:
            labels[BLACK] = Label.OTHER
        for written, word in choices.classes.items():
            if tidy_class(word) not in CLASS_WORDS:
                raise TongueMapError(f"{word!r} is not a class: choose from {', '.join(CLASS_WORDS)}.")
            name = tidy_class(written)
            labels[name if name in names else _VALUE_NAMES.get(name, name)] = CLASS_WORDS[tidy_class(word)]
        if ANY_NAME in labels:
            labels = {**dict.fromkeys(names, labels[ANY_NAME]), **labels}
        in_use = {labels.get(name) for name in names}
        lesions_only = Label.NORMAL not in in_use and Label.UNPAINTED in in_use and len(in_use) > 1
        return Meanings(labels, sorted(names - labels.keys()), lesions_only and not choices.rest)

    def marks_nothing(self, names: Set[str]) -> bool:
        return all(self.labels.get(name) is Label.UNPAINTED for name in names)

    def mask(self, regions: Regions, rest: str) -> Mask:
        unmarked = CLASS_WORDS[rest] if rest in (Rest.NORMAL, Rest.UNSURE) else Label.UNPAINTED
        table = np.full(256, Label.UNPAINTED, np.uint8)
        table[: len(regions.names)] = [self.labels.get(name, Label.UNPAINTED) for name in regions.names]
        table[table == Label.UNPAINTED] = unmarked
        return cv2.LUT(regions.indices, table)
