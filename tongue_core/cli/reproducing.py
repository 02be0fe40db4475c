"""The `compare` command."""

from pathlib import Path

import click

from tongue_core.cli.terminal import TerminalProgress, study_argument
from tongue_core.jobs.training import command_checkpoints
from tongue_core.networks.schedule import MAX_EPOCHS
from tongue_core.study.splits import DEFAULT_SPLIT
from tongue_core.study.store import Study


@click.command()
@study_argument
@click.option(
    "--max-epochs", type=click.IntRange(1), default=MAX_EPOCHS, show_default=True, help="For each stage."
)
@click.option("--split", default=DEFAULT_SPLIT, show_default=True)
def compare(folder: Path, max_epochs: int, split: str) -> None:
    """Run the screening paper's backbone comparison and ablation, and print both tables.

    It uses training and validation patients only. If it is interrupted, run it again to go on.
    """
    from tongue_core.jobs import reproducing

    study = Study.open(folder)
    with command_checkpoints(study, "backbones and ablation") as checkpoints:
        comparison = reproducing.compare(
            study, max_epochs=max_epochs, split=split, progress=TerminalProgress(), checkpoints=checkpoints
        )
    click.echo(comparison.describe())
    for table in comparison.tables():
        click.echo(f"\n{table.title}\n\n{_markdown(table.summary)}\n\n{_markdown(table.by_class)}")


def _markdown(rows: list[dict[str, str]]) -> str:
    widths = {heading: max(len(heading), *(len(row[heading]) for row in rows)) for heading in rows[0]}
    headings, rule = {heading: heading for heading in widths}, {h: "-" * width for h, width in widths.items()}
    return "\n".join(
        f"| {' | '.join(row[heading].ljust(width) for heading, width in widths.items())} |"
        for row in (headings, rule, *rows)
    )


COMMANDS = [compare]
