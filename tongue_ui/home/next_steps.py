"""What is worth doing next in a study, most pressing first."""

from dataclasses import dataclass

from tongue_core.domain.wording import counted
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
        steps.append(Step(f"Readers differ on {counted(len(disputes), 'photo')}.", "Adjudicate", "agreement"))
    if list_models(study):
        steps.append(Step("A model is trained.", "See how well it does", "metrics"))
    elif max(standing.painted, standing.diagnosed) >= ENOUGH_TO_TRAIN:
        # With nothing left to label, a first model matters more than settling every difference.
        place = 1 if sentence else 0
        steps.insert(place, Step("There are enough labels for a first model.", "Train a model", "train"))
    return steps or [Step("Every photo is labelled.", "Add more photos", "photos")]


def _labelling(standing: Standing) -> str | None:
    if standing.sent_back:
        return f"A reviewer has sent {counted(standing.sent_back, 'photo')} back to you."
    if standing.drafts:
        return f"You left {counted(standing.drafts, 'photo')} unfinished."
    if standing.unread:
        return f"{counted(standing.unread, 'photo')} left to label."
    if standing.second_readings:
        return f"{counted(standing.second_readings, 'photo')} left to read a second time."
    return None
