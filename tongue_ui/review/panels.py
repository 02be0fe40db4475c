"""One photo several times over, each with something else on it, under one zoom."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tongue_core.domain.arrays import Array, Dots, Mask, Probabilities
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import dot_centres
from tongue_core.domain.encoding import encode_png
from tongue_core.domain.lesions import Box, FoundLesion
from tongue_core.reporting.answers.overlays import mask_layer
from tongue_ui.widgets.plots import DOT_STYLES, add_dots, add_lesions, add_picture, css_colour, photo_layout
from tongue_ui.widgets.text import plot_text

WIDTH = 1030
"""Of the page on a laptop, for choosing a height that leaves no gap."""
TALLEST = 380
LAYER_OPACITY = 0.45
LINE_HEIGHT = 18
LETTERS_ACROSS = 105
"""How much of a title fits across a narrow laptop's page."""
OUTCOMES = {
    "Hit": ((0, 229, 255), "star"),
    "Missed": ((255, 196, 0), "x"),
    "False alarm": ((25, 25, 35), "triangle-up"),
}


@dataclass(frozen=True)
class Panel:
    title: str
    labels: Dots | Mask | None = None
    probabilities: Probabilities | None = None
    against: Dots | Mask | None = None
    """With the ground truth here, the panel shows how `labels` differ from it."""
    jpeg: bytes | None = None
    """In place of the photo."""
    lesions: Sequence[FoundLesion] = ()
    boxes: Sequence[Box] = ()


def side_by_side(
    jpeg: bytes, shape: tuple[int, int], panels: Sequence[Panel], label: Label, *, pixels: bool
) -> go.Figure:
    titles = [_fitted_title(panel.title, len(panels)) for panel in panels]
    top = 8 + LINE_HEIGHT * (1 + max(title.count("<br>") for title in titles))
    figure = make_subplots(cols=len(panels), subplot_titles=titles, horizontal_spacing=0.008)
    for column, panel in enumerate(panels, 1):
        cell = {"row": 1, "col": column}
        add_picture(figure, panel.jpeg or jpeg, shape, **cell)
        # Plotly draws no axes, and so no picture, for a subplot without a trace.
        _add_marks(figure, [], [], "", {}, False, cell)
        for x0, y0, x1, y1 in panel.boxes:
            line = {"color": css_colour(Label.ABNORMAL), "width": 3}
            figure.add_shape(type="rect", x0=x0, y0=y0, x1=x1, y1=y1, line=line, **cell)
        if panel.labels is None:
            continue
        if panel.against is not None:
            _add_difference(figure, _outcomes(panel.against, panel.labels, label), shape, pixels, cell)
        elif pixels:
            add_picture(figure, encode_png(mask_layer(panel.labels)), shape, opacity=LAYER_OPACITY, **cell)
            for each in (Label.ABNORMAL, Label.NORMAL, Label.UNSURE):
                marker = {**DOT_STYLES[each], "color": css_colour(each)}
                _add_marks(
                    figure, [], [], each.word.capitalize(), marker, bool((panel.labels == each).any()), cell
                )
        else:
            add_dots(figure, panel.labels, shape, panel.probabilities, row=1, col=column)

    for column, panel in enumerate(panels, 1):
        add_lesions(figure, panel.lesions, shape, row=1, col=column)

    named: set[str] = set()
    for trace in figure.data:
        trace.showlegend = trace.showlegend and len(trace.x) > 0 and trace.name not in named
        named |= {trace.name} if trace.showlegend else set()
        if trace.marker.size and trace.marker.size > 4:
            trace.marker.size *= min(1, 2.2 / len(panels))
    for column in range(2, len(panels) + 1):
        figure.update_xaxes(matches="x", row=1, col=column)
        figure.update_yaxes(matches="y", scaleanchor=None, row=1, col=column)
    height = min(TALLEST, round(WIDTH / len(panels) * shape[0] / shape[1]) + 40 + top)
    figure.update_annotations(font_size=14)
    return photo_layout(figure, height).update_layout(margin={"l": 0, "r": 0, "t": top, "b": 0})


def _fitted_title(title: str, panels: int) -> str:
    """Cut to its panel's width, line by line, so that no title runs into the next."""
    most = LETTERS_ACROSS // panels
    return "<br>".join(
        plot_text(line if len(line) <= most else f"{line[: most - 1]}…") for line in title.split("\n")
    )


def _outcomes(truth: Array, predicted: Array, label: Label) -> list[Array]:
    """In the order of `OUTCOMES`."""
    has, said = truth == label, (predicted == label) & (truth != Label.UNSURE)
    return [has & said, has & ~said, said & ~has]


def _add_difference(
    figure: go.Figure, outcomes: list[Array], shape: tuple[int, int], pixels: bool, cell: dict[str, int]
) -> None:
    ys, xs = dot_centres(*shape)
    layer = np.zeros((*outcomes[0].shape, 4), np.uint8)
    down, across = np.indices(outcomes[0].shape) // max(2, max(outcomes[0].shape) // 200)
    # Stripes tell the two errors apart without colour.
    patterns = (True, down % 3 > 0, across % 3 > 0)
    for where, pattern, (name, (colour, symbol)) in zip(outcomes, patterns, OUTCOMES.items(), strict=True):
        layer[where & pattern] = (*colour, 255)
        rows, columns = np.nonzero(where & (not pixels))
        marker = {
            "color": f"rgb{colour}",
            "symbol": symbol,
            "size": 14,
            "line": {"color": "#1c2b33" if max(colour) > 128 else "white", "width": 0.8},
        }
        _add_marks(figure, xs[columns], ys[rows], name, marker, True, cell)
    if pixels:
        add_picture(figure, encode_png(layer), shape, opacity=LAYER_OPACITY + 0.15, **cell)


def _add_marks(
    figure: go.Figure,
    x: Array | list,
    y: Array | list,
    name: str,
    marker: dict,
    legend: bool,
    cell: dict[str, int],
) -> None:
    """With no points it still gets its place in the legend."""
    figure.add_scatter(
        x=x if len(x) else [None],
        y=y if len(y) else [None],
        mode="markers",
        marker=marker,
        name=name,
        legendgroup=name.lower(),
        showlegend=legend,
        hoverinfo="name",
        **cell,
    )
