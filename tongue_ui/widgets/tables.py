"""Tables of figures on a page, as they are in the report."""

import streamlit as st

from tongue_core.reporting.tables import TEMPLATES, Table


def style_tables() -> None:
    st.html(f"<style>{TEMPLATES.get_template('table.css').render()}</style>")


def show_tables(*tables: Table) -> None:
    for table in tables:
        st.html(table.html())
