"""An answer in words, and how urgent it is. Pages and commands all take both from here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from tongue_core.domain.answers import LESION_MAP, Answer, RegionAnswer, ScreeningAnswer
from tongue_core.domain.classes import Label
from tongue_core.domain.lesion_kinds import alarm, likeness_in_words
from tongue_core.domain.lesions import FoundLesion, counting
from tongue_core.domain.photo_faults import POOR_PHOTO
from tongue_core.domain.wording import counted
from tongue_core.formats.tables.spreadsheet import csv_bytes
from tongue_core.jobs.predicting import AnyModel, FinderModel


class Concern(IntEnum):
    """How soon a clinician should look at a photo."""

    NONE = 0
    FINDING = 1
    """Something is outlined, though it does not lead to referral."""
    REFER = 2
    UNASSESSED = 3
    """A photo that was not assessed could be anything, so it comes before all others."""


@dataclass(frozen=True)
class Summary:
    concern: Concern
    headline: str
    """A few words, such as "Refer"."""
    detail: str
    """Whole sentences that give the reason."""
    strength: float = 0.0
    """From 0 to 1. It orders photos of the same concern."""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    looks_like: Mapping[str, float] = field(default_factory=dict)
    """It orders the referrals, and has no part in the decision."""

    def __str__(self) -> str:
        return f"{self.headline}. {self.detail}".strip()

    @property
    def refer(self) -> bool:
        return self.concern >= Concern.REFER

    @property
    def urgency(self) -> float:
        """Higher is more urgent."""
        return self.concern + self.strength / 2


def unassessed(reason: str) -> Summary:
    """For a photo that was turned away, or could not be read.

    >>> print(unassessed("The photo is blank: take it again."))
    Cannot assess. The photo is blank: take it again.
    """
    return Summary(Concern.UNASSESSED, "Cannot assess", reason)


def summarise_answer(answer: Answer, model: AnyModel) -> Summary:
    if answer.reason and shows_lesions(answer):
        kinds = answer.looks_like if isinstance(answer, RegionAnswer) else {}
        return Summary(
            Concern.UNASSESSED, "Refer", _sentences(_found(answer), answer.reason), 1.0, looks_like=kinds
        )
    if answer.reason:
        return unassessed(answer.reason)
    if isinstance(answer, ScreeningAnswer):
        return _screening_summary(answer, model)
    return _finder_summary(answer) if isinstance(model, FinderModel) else _region_summary(answer)


def shows_lesions(answer: Answer) -> bool:
    """A poor photo shows the lesions that were found in it. One of no mouth, or a strange one, does not."""
    return not answer.reason or (answer.reason in POOR_PHOTO and bool(clear_lesions(answer)))


def clear_lesions(answer: Answer) -> tuple[FoundLesion, ...]:
    return counting(answer.lesions)


def faint_lesions(answer: Answer) -> tuple[FoundLesion, ...]:
    return tuple(lesion for lesion in answer.lesions if lesion.faint)


def possible_classes(answer: ScreeningAnswer) -> dict[str, float]:
    """The probabilities that may be printed: a found lesion rules the healthy classes out."""
    return {name: share for name, share in answer.probabilities.items() if name not in answer.ruled_out}


def grad_cam_choices(answer: ScreeningAnswer, model: AnyModel) -> list[str]:
    """The maps that may be shown. The first is the reason for referral, or else the likeliest class."""
    classes = possible_classes(answer)
    referable = _referable(model) if answer.refer else ()
    ranked = sorted(classes, key=lambda name: (name in referable, classes[name]), reverse=True)
    if answer.unexplained:
        ranked.insert(0, LESION_MAP)
    elif clear_lesions(answer):
        ranked.append(LESION_MAP)
    return list(dict.fromkeys(ranked))  # A study may have a class that is itself called lesion.


def percent(share: float) -> str:
    """Never 0% or 100%, which would read as certainty.

    >>> percent(0.004), percent(0.25), percent(1)
    ('under 1%', '25%', 'over 99%')
    """
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def urgency_csv(photos: Iterable[tuple[str, Summary]]) -> bytes:
    """A row for each named photo, the most urgent first."""
    ranked = sorted(photos, key=lambda photo: -photo[1].urgency)
    classes = list(dict.fromkeys(name for _, summary in ranked for name in summary.probabilities))
    rows = [
        [
            name,
            summary.headline,
            *_rounded(summary.probabilities, classes),
            summary.detail,
            likeness_in_words(summary.looks_like),
        ]
        for name, summary in ranked
    ]
    return csv_bytes(
        ["Photo", "Decision", *(f"P({name})" for name in classes), "Reason", "Looks like (not a diagnosis)"],
        rows,
    )


def _finder_summary(answer: RegionAnswer) -> Summary:
    strength = max((lesion.score for lesion in answer.lesions), default=0.0)
    if clear_lesions(answer):
        detail = _sentences(_found(answer), _faint(answer))
        return Summary(Concern.REFER, "Refer", detail, alarm(answer.looks_like), looks_like=answer.looks_like)
    if answer.lesions:
        return Summary(Concern.FINDING, "No clear lesion was found", _faint(answer), strength)
    return Summary(Concern.NONE, "No lesion was found", "That does not show that the mouth is healthy.")


def _region_summary(answer: RegionAnswer) -> Summary:
    marked, share = answer.dots == Label.ABNORMAL, answer.abnormal_share
    strength = float(marked.mean())
    if clear_lesions(answer) or marked.any():
        extent = f"Abnormal dots cover {percent(share)} of the mucosa." if share else ""
        if not marked.any():
            # The lesion lies between the dots, or only the finder saw it.
            extent = "This model's dots miss what is outlined, so go by the outline and not by their colour."
        headline = _found(answer).removesuffix(".") or "Abnormal mucosa was found"
        return Summary(Concern.REFER, headline, _sentences(extent, _faint(answer)), strength)
    if answer.lesions:
        return Summary(Concern.FINDING, "Nothing clearly abnormal was found", _faint(answer))
    if answer.knows_normal and share is None:
        return Summary(Concern.UNASSESSED, "No mucosa was found", "Judge this photo yourself.")
    return Summary(Concern.NONE, "Nothing abnormal was found", "A very small lesion can be missed.")


def _screening_summary(answer: ScreeningAnswer, model: AnyModel) -> Summary:
    chance = f"The probability of {' or '.join(_referable(model))} is {percent(answer.referral_score)}"
    found = _found(answer)
    if answer.unexplained:
        found, reason = "", str(answer.referral_reason)
    elif not isinstance(model, FinderModel) and model.settings["refers_everyone"]:
        reason = "This model cannot yet clear anyone."
    else:
        reason = f"{chance}, which {'reaches' if answer.refer else 'is under'} the threshold."
    return Summary(
        Concern.REFER if answer.refer else Concern.FINDING if answer.lesions else Concern.NONE,
        "Refer" if answer.refer else "No referral",
        _sentences(reason, found, _faint(answer)),
        answer.referral_score,
        answer.probabilities,
    )


def _referable(model: AnyModel) -> Sequence[str]:
    return () if isinstance(model, FinderModel) else model.settings["referable"]


def _found(answer: Answer) -> str:
    count = len(clear_lesions(answer))
    return f"{counted(count, 'lesion')} {'was' if count == 1 else 'were'} found." if count else ""


def _faint(answer: Answer) -> str:
    count = len(faint_lesions(answer))
    return f"Look at {counted(count, 'faint finding')} yourself." if count else ""


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _rounded(probabilities: Mapping[str, float], classes: Sequence[str]) -> list[float | None]:
    return [round(probabilities[name], 4) if name in probabilities else None for name in classes]
