"""`tonguemap predict`."""

from pathlib import Path
from typing import Any

import click

from tongue_core.cli.terminal import PATH, TerminalProgress, study_argument
from tongue_core.errors import TongueMapError
from tongue_core.reporting.answer_files import predict_files
from tongue_core.study.store import Study


@click.command()
@study_argument
@click.argument("model")
@click.argument("photos", metavar="PHOTO...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The folder for <stem>.json and <stem>.png.")
@click.option("--force", is_flag=True, help="Give dots or probabilities even where the model cannot judge.")
def predict(folder: Path, model: str, photos: tuple[Path, ...], out: Path, force: bool) -> None:
    """Predict photos or folders with MODEL, or the built-in `outline`. Urgent ones are listed first."""
    lines, failures = [], 0
    results = predict_files(Study.open(folder), model, photos, out, force=force, progress=TerminalProgress())
    for path, result in results:
        if isinstance(result, TongueMapError):
            click.echo(str(result), err=True)
            failures += 1
        else:
            lines.append(_line(path, result))
    for _, line in sorted(lines, key=lambda line: -line[0]):
        click.echo(line)
    if failures:
        raise SystemExit(1)


def _line(path: Path, fields: dict[str, Any]) -> tuple[float, str]:
    """How urgent a photo is, and what to say of it."""
    if not fields["assessable"]:
        return 2, f"{path}: cannot assess. {fields['reason']}"
    if "refer" in fields:
        score = fields["referral_score"]
        return score, f"{path}: {'refer' if fields['refer'] else 'no referral'} ({score:.0%})"
    if "unsure" in fields:
        return fields["unsure"], f"{path}: {'unsure of the outline' if fields['unsure'] else 'outlined'}"
    if (share := fields["abnormal_share"]) is None:
        return 2, f"{path}: no tongue found"
    return share, f"{path}: {share:.0%} of the tongue abnormal"
