"""A model as one file for another study: arrays and JSON, with nothing of any photo or patient."""

import json
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError

from tongue_core.domain.answers import Parameters
from tongue_core.errors import TongueMapError
from tongue_core.exchange.destinations import new_file
from tongue_core.jobs.registry import METHODS
from tongue_core.runtime.files import write_atomically
from tongue_core.study import models
from tongue_core.study.models import Kind, Model
from tongue_core.study.photos import content_hash
from tongue_core.study.splits import DEFAULT_SPLIT
from tongue_core.study.store import Study

_KEY = "tonguemap-model-1"


def model_bytes(study: Study, model: Model) -> bytes:
    """A safetensors file. What the model learned from stays in the study."""
    card = {
        "kind": model.kind,
        "method": model.method,
        "settings": model.settings,
        "sha256": model.sha256,
        "saw_withdrawn": model.saw_withdrawn,
    }
    return safetensors.numpy.save(models.load_parameters(study, model).arrays, {_KEY: json.dumps(card)})


def export_model(study: Study, name: str, destination: Path) -> None:
    write_atomically(new_file(study, destination), model_bytes(study, models.get_model(study, name)))


def import_model(study: Study, data: bytes, file_name: str, name: str) -> Model:
    name = models.check_name(name)
    try:
        arrays = safetensors.numpy.load(data)
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        card = json.loads(header["__metadata__"][_KEY])
        kind, method, settings = Kind(card["kind"]), card["method"], {**card["settings"], "imported": True}
        sha256, saw_withdrawn = card["sha256"], bool(card["saw_withdrawn"])
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise TongueMapError(
            f"{file_name} is not a whole TongueMap model: export it again from its study."
        ) from error
    if content_hash(safetensors.numpy.save(arrays)) != sha256:
        raise TongueMapError(f"{file_name} is damaged: copy or export it again.")
    if method not in METHODS[kind]:
        raise TongueMapError(f"{file_name} uses the method {method!r}, which is not here: upgrade TongueMap.")
    with study.transaction():
        # A second copy would not know its training patients, and could be scored on them.
        if known := study.value("SELECT name FROM models WHERE sha256 = ?", (sha256,)):
            raise TongueMapError(f"The study already has that model, as {known!r}: use that one.")
        if models.find_model(study, name):
            raise TongueMapError(f"The study already has a model named {name!r}: give another name.")
        model = models.save_model(study, name, kind, method, DEFAULT_SPLIT, Parameters(arrays, settings))
        study.write("UPDATE models SET saw_withdrawn = ? WHERE id = ?", (saw_withdrawn, model.id))
    return models.get_model(study, name)
