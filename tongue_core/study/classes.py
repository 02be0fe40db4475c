"""A study's diagnosis classes, and the role of each: refer, benign or healthy."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from tongue_core.domain.examples import Diagnoses, Role
from tongue_core.errors import TongueMapError
from tongue_core.study.photos.conditions import Condition
from tongue_core.study.storage.database import Database


def class_name(text: str) -> str:
    return " ".join(text.split()).casefold()


def study_diagnoses(study: Database) -> Diagnoses:
    stored = study.setting("diagnoses")
    return Diagnoses.of(stored["classes"], stored["roles"]) if stored else Diagnoses()


def set_classes(study: Database, classes: Sequence[str], roles: Mapping[str, Role]) -> None:
    """Name the study's classes, the most serious first. One that `roles` leaves out means referral."""
    names = list(dict.fromkeys(class_name(name) for name in classes if name.strip()))
    given = {class_name(name): Role(role) for name, role in roles.items()}
    if unknown := given.keys() - names:
        raise TongueMapError(f"{min(unknown)!r} is not one of the classes: choose from {', '.join(names)}.")
    with study.transaction():
        in_use = study.rows("""SELECT diagnosis FROM diagnoses WHERE standing
               UNION SELECT diagnosis FROM biopsies WHERE diagnosis NOTNULL""")
        if dropped := {name for (name,) in in_use} - set(names):
            raise TongueMapError(
                f"Photos are diagnosed as {min(dropped)!r}: keep that class, or merge it into another."
            )
        if Diagnoses.of(names, given) != study_diagnoses(study):
            # Saved models act on the roles at once, so their scores are worked out again.
            study.write(
                "DELETE FROM records WHERE model_id IN (SELECT id FROM models WHERE kind = 'screening')"
            )
        study.set_setting("diagnoses", {"classes": names, "roles": given})


def set_roles(study: Database, roles: Mapping[str, Role]) -> None:
    """Give some of the study's classes a role. The others keep theirs."""
    with study.transaction():
        known = study_diagnoses(study)
        given = {known_class(study, name): role for name, role in roles.items()}
        set_classes(study, known.classes, {**known.roles, **given})


def merged_classes(study: Database) -> dict[str, str]:
    """The class that each former class has become."""
    classes = study_diagnoses(study).classes
    merged = study.setting("merged_classes", {})
    return {was: became for was, became in merged.items() if was not in classes and became in classes}


def known_class(study: Database, diagnosis: str) -> str:
    name, classes = class_name(diagnosis), study_diagnoses(study).classes
    if name not in classes and name not in merged_classes(study):
        raise TongueMapError(
            f"{diagnosis!r} is not one of this study's classes ({', '.join(classes)}): "
            "use one of them, or add it on the Study page."
        )
    return name if name in classes else merged_classes(study)[name]


def diagnosed_healthy(study: Database) -> Condition:
    """The photos whose diagnosis says that they show no lesion."""
    healthy = json.dumps(study_diagnoses(study).healthy)
    return Condition("diagnosis IN (SELECT value FROM json_each(?))", (healthy,))


def with_study_roles(study: Database, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A screening model's settings under the roles that the study gives its classes today.

    A class that the study does not know keeps the role that the model brought. A class that has come to mean
    referral is referred at once, and is listed in `referred_since`. One that no longer does is referred until
    the model is trained again, because the threshold's sensitivity counted on it.
    """
    if "roles" not in settings:
        return dict(settings)
    today, merged = study_diagnoses(study), merged_classes(study)
    classes, roles = [*settings["classes"], *settings["unseen_classes"]], dict(settings["roles"])
    for name in classes:
        if (name_today := merged.get(name, name)) in today.classes:
            roles[name] = today.roles.get(name_today)
    meaning = Diagnoses.of(classes, {name: role for name, role in roles.items() if role})
    trained = [name for name in settings["referable"] if name not in settings["referred_since"]]
    since = [name for name in meaning.referable if name not in trained]
    # Under this threshold, a photo whose likeliest class means referral is referred.
    ceiling = 1 / len(settings["classes"]) if set(since) & set(settings["classes"]) else 1.0
    return {
        **settings,
        "roles": dict(meaning.roles),
        "referable": [*trained, *since],
        "referred_since": since,
        "threshold": min(settings["threshold"], ceiling),
    }
