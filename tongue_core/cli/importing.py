"""`tonguemap import`."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tongue_core.cli.terminal import PATH, TerminalProgress, study_argument
from tongue_core.exchange.import_choices import IMPORTED, ImportChoices, Questions, Rest
from tongue_core.exchange.importing import import_files
from tongue_core.study.diagnoses import Basis, study_diagnoses
from tongue_core.study.near_copies import COPY_ACROSS_SPLIT
from tongue_core.study.store import Study


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in given):
        raise click.BadParameter("write it as NAME=CLASS.")
    return {name: meaning for name, _, meaning in (pair.rpartition("=") for pair in given)}


@click.command("import")
@study_argument
@click.argument("source", metavar="PHOTOS", type=PATH)
@click.option("--table", type=PATH, help="CSV or xlsx with file and patient, and any further columns.")
@click.option("--labels", type=PATH, help="A folder or zip matched by file stem, or one file.")
@click.option("--reader", default=IMPORTED, show_default=True, help="Whose labels and diagnoses these are.")
@click.option("--patient", default="", metavar="ID", help="All of the photos are this patient's.")
@click.option(
    "--patient-from",
    default="",
    metavar="folder|photo|dicom|later|REGEX",
    help="photo: each is another patient. later: assign them in the gallery. REGEX: found in the name.",
)
@click.option(
    "--class",
    "classes",
    multiple=True,
    callback=_pairs,
    metavar="NAME=CLASS",
    help="A label's name, colour or value is abnormal, normal, other or unsure. * is any unknown name.",
)
@click.option(
    "--rest",
    type=click.Choice([rest.value for rest in Rest]),
    help="What is left unmarked. tongue: propose the tongue as normal, in a draft.",
)
@click.option(
    "--diagnosis",
    "diagnoses",
    multiple=True,
    callback=_pairs,
    metavar="NAME=CLASS",
    help="The study's class for an unknown diagnosis. NAME=NAME adds it as a class.",
)
@click.option("--diagnosis-folders", is_flag=True, help="The photos' folders are named after diagnoses.")
@click.option(
    "--basis",
    type=click.Choice([basis.value for basis in Basis]),
    default=Basis.PHOTO_ONLY.value,
    show_default=True,
    help="Of the diagnoses, where the table has none.",
)
@click.option("--refer", multiple=True, metavar="CLASS", help="A class that means referral.")
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and import nothing.")
def import_(
    folder: Path, source: Path, table: Path | None, labels: Path | None, dry_run: bool, **choices: Any
) -> None:
    """Bring PHOTOS (a file, a folder or a zip) into STUDY, which is made if it is new."""
    study = Study.create(folder)
    given = ImportChoices(**{**choices, "rest": choices["rest"] or ""})
    plan = import_files(study, source, table, labels, given, dry_run=dry_run, progress=TerminalProgress())
    failures = [*plan.refused, *_asked(study, plan.questions)]
    excluded = [f"{name} is excluded. {COPY_ACROSS_SPLIT}." for name in plan.excluded]
    for line in (*plan.notes, *excluded, *plan.left_out, *failures):
        click.echo(line, err=True)
    click.echo(("Nothing was imported. It would be: " if dry_run else "") + plan.summary())
    if failures:
        sys.exit(1)


def _asked(study: Study, questions: Questions) -> Iterator[str]:
    if questions.patients:
        yield (
            "Nothing says whose the photos are: "
            "give --table, --patient ID or --patient-from folder|photo|later|REGEX."
        )
    if questions.classes:
        yield (
            f"The labels use {', '.join(map(repr, questions.classes))}, which could be any class: "
            f"say which for each, as in --class {shlex.quote(questions.classes[0] + '=abnormal')} "
            "(or normal, other, unsure)."
        )
    if questions.rest:
        yield (
            "The labels mark no normal tongue: say what the rest of each photo is, with --rest other, "
            "normal, unsure, or tongue to have the tongue proposed as normal for review."
        )
    if questions.diagnoses:
        classes = study_diagnoses(study).classes
        yield (
            f"The study has no class {', '.join(map(repr, questions.diagnoses))}: "
            f"give --diagnosis NAME=CLASS with one of {', '.join(classes)}, or NAME=NAME to add it."
        )
