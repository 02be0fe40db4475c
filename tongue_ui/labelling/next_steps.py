"""What is worth doing next in a study, most pressing first."""

from dataclasses import dataclass

from tongue_core.study import agreement
from tongue_core.study.adjudication import open_disputes
from tongue_core.study.models import list_models
from tongue_core.study.queue import Standing
from tongue_core.study.store import Study

ENOUGH_TO_TRAIN = 10


@dataclass(frozen=True)
class Step:
    sentence: str
    action: str
    page: str


def next_steps(study: Study, standing: Standing) -> list[Step]:
    steps = []
    if sentence := _labelling(standing):
        steps.append(Step(sentence, "Continue labelling", "label"))
    if disputes := open_disputes(agreement.load_comparisons(study), agreement.diagnosis_pairs(study)):
        steps.append(Step(f"Readers differ on {photos(len(disputes))}.", "Adjudicate", "agreement"))
    if list_models(study):
        steps.append(Step("A model is trained.", "See how well it does", "metrics"))
    elif max(standing.painted, standing.diagnosed) >= ENOUGH_TO_TRAIN:
        # With nothing left to label, a first model matters more than settling every difference.
        place = 1 if sentence else 0
        steps.insert(place, Step("There are enough labels for a first model.", "Train a model", "train"))
    return steps or [Step("Every photo is labelled.", "Add more photos", "photos")]


def photos(count: int) -> str:
    return f"{count:,} photo{'' if count == 1 else 's'}"


def _labelling(standing: Standing) -> str | None:
    if standing.sent_back:
        return f"A reviewer has sent {photos(standing.sent_back)} back to you."
    if standing.drafts:
        return f"You left {photos(standing.drafts)} unfinished."
    if standing.unread:
        return f"{photos(standing.unread)} left to label."
    if standing.second_readings:
        return f"{photos(standing.second_readings)} left to read a second time."
    return None
