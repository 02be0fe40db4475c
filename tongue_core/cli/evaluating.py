"""`tonguemap evaluate` and `tonguemap report`."""

import json
from pathlib import Path

import click

from tongue_core.cli.terminal import PATH, TerminalProgress, study_argument
from tongue_core.errors import TongueMapError
from tongue_core.runtime.files import write_atomically
from tongue_core.study.models import get_model
from tongue_core.study.store import Study

prevalence_option = click.option(
    "--prevalence",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The share of a clinic's patients who need referral, for predictive values. By default 0.05.",
)


@click.command()
@study_argument
@click.argument("model_name", metavar="MODEL")
@click.option("--json", "wants_json", is_flag=True, help="Print JSON in place of tables.")
@click.option(
    "--out-of-fold", is_flag=True, help="Score training patients, and leave the test patients unspent."
)
@prevalence_option
def evaluate(
    folder: Path, model_name: str, wants_json: bool, out_of_fold: bool, prevalence: float | None
) -> None:
    """Score MODEL on the test patients. Each time is counted in the report."""
    # Imported here, so that the other commands start without SciPy and pandas.
    from tongue_core.evaluation import final
    from tongue_core.evaluation.results import scored_results
    from tongue_core.evaluation.samples import Sample
    from tongue_core.evaluation.staleness import changes_since_training
    from tongue_core.evaluation.summary import headline
    from tongue_core.reporting.score_tables import DEFAULT_PREVALENCE, all_tables

    study = Study.open(folder)
    model = get_model(study, model_name)
    if out_of_fold:
        results, corrected = scored_results(study, model, Sample.TRAINING, TerminalProgress()), None
    else:
        results, corrected = final.open_test(study, model, "evaluate", TerminalProgress())
    if wants_json:
        click.echo(json.dumps(final.as_json(study, results, corrected), indent=2, allow_nan=False))
        return
    parts = [
        f"{model.name}: {results.sample.words}, split {model.split}. Brackets hold 95% intervals.",
        headline(results),
        changes_since_training(study, model),
        *all_tables(study, results, corrected, prevalence or DEFAULT_PREVALENCE),
        final.openings(study, model),
    ]
    click.echo("\n\n".join(str(part) for part in parts if part))


@click.command()
@study_argument
@click.option("--out", type=PATH, required=True, metavar="FILE.html")
@click.option(
    "--model", "models", multiple=True, help="By default the newest of each kind, and any tested before."
)
@click.option("--analysis", "analyses", multiple=True, help="A frozen analysis to report.")
@click.option("--by", "columns", multiple=True, help="A table column for the cohort and for subgroups.")
@click.option("--downloads", type=PATH, metavar="FILE.zip", help="Also write the tables and figures.")
@prevalence_option
def report(
    folder: Path,
    out: Path,
    models: tuple[str, ...],
    analyses: tuple[str, ...],
    columns: tuple[str, ...],
    downloads: Path | None,
    prevalence: float | None,
) -> None:
    """Write the report. This scores its models on the test patients."""
    from tongue_core.reporting.report import build_report
    from tongue_core.reporting.score_tables import DEFAULT_PREVALENCE

    study = Study.open(folder)
    for path, suffixes in ((out, (".html", ".htm")), (downloads, (".zip",))):
        # This also keeps a slip from replacing a photo, a table or the study's database.
        if path and (path.is_dir() or path.suffix.lower() not in suffixes):
            raise TongueMapError(f"{path} cannot be written: give a file name that ends in {suffixes[0]}.")
    made = build_report(
        study,
        models,
        analyses,
        columns=columns,
        prevalence=prevalence or DEFAULT_PREVALENCE,
        progress=TerminalProgress(),
    )
    write_atomically(out, made.html())
    if downloads:
        write_atomically(downloads, made.downloads())
    click.echo(f"Wrote {out}.")
