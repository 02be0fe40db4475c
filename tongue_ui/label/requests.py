"""What the browser sends to each route."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt
from pydantic.alias_generators import to_camel

from tongue_ui.label.wire import Json, Uid

Id = Annotated[int, Field(ge=0, lt=2**63)]


class Request(BaseModel):
    """The browser's names are in camel case."""

    model_config = ConfigDict(alias_generator=to_camel)


class Find(Request):
    photo: Id | None
    """None for the queue's next."""
    skipped: list[Id]
    adjudicate: bool | None = None
    """None for whichever of their two readings the reader would want to change."""


class Save(Request):
    items: list[Json]
    """Each is checked by itself, so that a bad one does not hold up the rest."""
    known: Id | None
    """How many of the log's entries the browser has. None if it wants none."""


class Finish(Request):
    seen: NonNegativeInt
    excluded: str | None = None
    answered: list[str] = []
    """The kinds of question that the reader has answered."""


class Picture(Request):
    box: tuple[int, int, int, int]
    long_side: PositiveInt


class Suggest(Request):
    use_model: bool


class Restore(Request):
    revision: Id
    uid: Uid


class Side(Request):
    reader: Id
    uid: Uid


class Exclude(Request):
    reason: str
