"""What `streamlit run app.py` starts: the page shell, inside the local-only guard."""

import streamlit as st
from starlette.middleware import Middleware

from tongue_ui.guard import LocalOnly
from tongue_ui.label.api import ROUTES
from tongue_ui.shell import run_shell, show_failure

app = st.App(run_shell, routes=ROUTES, middleware=[Middleware(LocalOnly)], on_script_error=show_failure)
