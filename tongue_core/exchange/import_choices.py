"""What the files cannot say, and the user must: the questions of an import, and their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from tongue_core.study.diagnoses import Basis

IMPORTED = "Imported"
ANY_NAME = "*"


class PatientFrom(StrEnum):
    """Any other text is a regular expression."""

    FOLDER = "folder"
    PHOTO = "photo"
    DICOM = "dicom"
    LATER = "later"


class Rest(StrEnum):
    """What the unmarked part of a photo is, in a set that outlines only lesions."""

    OTHER = "other"
    NORMAL = "normal"
    UNSURE = "unsure"
    TONGUE = "tongue"
    """The tongue is proposed as normal, and the reading stays a draft."""


@dataclass(frozen=True)
class ImportChoices:
    reader: str = IMPORTED
    patient: str = ""
    """One id for all the photos."""
    patient_from: str = ""
    classes: Mapping[str, str] = field(default_factory=dict)
    """A label's name, colour or value, and its class."""
    rest: str = ""
    diagnoses: Mapping[str, str] = field(default_factory=dict)
    """A diagnosis as written, and the study's class for it. Its own name adds it as a class."""
    diagnosis_folders: bool = False
    basis: str = Basis.PHOTO_ONLY
    refer: Sequence[str] = ()


@dataclass(frozen=True)
class Questions:
    """Whatever hangs on one of these is held back."""

    patients: bool = False
    classes: Sequence[str] = ()
    rest: bool = False
    diagnoses: Sequence[str] = ()

    def __bool__(self) -> bool:
        return any((self.patients, self.classes, self.rest, self.diagnoses))
