"""Charts on a page. A click on a point or a confusion cell opens its photos in Review."""

import plotly.graph_objects as go
import streamlit as st

from tongue_core.evaluation.queue import confused
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.summary import summarise
from tongue_core.reporting.scores.charts import Chart, Style
from tongue_core.study.models import Kind
from tongue_ui.widgets.plots import show_chart
from tongue_ui.widgets.scope import open_in_review
from tongue_ui.widgets.text import plain, plot_text

DASHES = ("solid", "dash", "dashdot", "dot")


def show_plot(chart: Chart, results: Results | None = None) -> None:
    """With `results`, its points can be clicked."""
    figure = go.Figure()
    for place, series in enumerate(chart.series):
        line = series.style is Style.LINE
        figure.add_scatter(
            x=series.x,
            y=series.y,
            name=plot_text(series.name),
            mode="lines+markers" if line else "markers",
            line={"color": series.colour, "dash": DASHES[place % len(DASHES)], "width": 1.5},
            marker_size=4 if line and series.ranges is None else 9,
            error_y=None
            if series.ranges is None
            else {"arrayminus": series.ranges[0], "array": series.ranges[1]},
            hovertemplate="%{x:.3~g}, %{y:.2f}<extra></extra>",
        )
    if chart.diagonal:
        figure.add_shape(
            type="line", x0=0, y0=0, x1=1, y1=1, line={"color": "#c3ccd0", "width": 1}, layer="below"
        )
    figure.update_layout(
        title={"text": chart.title, "font_size": 15},
        height=400,
        xaxis={
            "title": chart.x_title,
            "range": [-0.03, 1.03] if chart.x_is_share else None,
            "rangemode": "tozero",
        },
        yaxis={"title": chart.y_title, "range": [-0.03, 1.03]},
        legend={"x": 0.98 if chart.diagonal else 0.04, "y": 0.05, "xanchor": "auto", "yanchor": "bottom"},
    )
    if results is None:
        show_chart(figure, chart.title)
        return
    clicked = show_chart(figure, chart.title, on_select="rerun", selection_mode="points").selection.points
    if clicked and (photos_at := chart.series[clicked[0]["curve_number"]].photos_at):
        open_in_review(
            results, f"a point of “{chart.title.split(',')[0]}”", photos_at(clicked[0]["point_index"])
        )


def show_confusion(results: Results) -> None:
    counts, regions = summarise(results)["confusion"], results.model.kind is Kind.REGIONS
    st.markdown(f"**Confusion matrix, in {'dots' if regions else 'photos'}**")
    with st.container(width=min(1100, 150 * (len(counts) + 1)), gap="xsmall"):
        for column, name in zip(st.columns(len(counts) + 1, gap="xsmall")[1:], counts, strict=True):
            column.caption(f"Predicted {plain(name)}", text_alignment="center")
        for row, (truth, cells) in enumerate(counts.items()):
            first, *columns = st.columns(len(counts) + 1, gap="xsmall", vertical_alignment="center")
            first.caption(f"Truly {plain(truth)}")
            for place, (predicted, count) in enumerate(cells.items()):
                if columns[place].button(
                    f"{count:,}",
                    key=f"confusion_{row}_{place}",
                    type="primary" if place == row else "secondary",
                    disabled=not count,
                    width="stretch",
                ):
                    # Regions are ranked by the errors of the graver of the two classes.
                    ranked_by = list(counts)[min(row, place)] if regions else None
                    title = f"{truth} predicted as {predicted}"
                    open_in_review(results, title, confused(results, truth, predicted), ranked_by)
