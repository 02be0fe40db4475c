"""What `streamlit run app.py` starts: the page shell, inside the guard that admits only its owner."""

import streamlit as st
from starlette.middleware import Middleware

from tongue_ui.guard import OwnerOnly
from tongue_ui.label.api import ROUTES
from tongue_ui.server import lifespan
from tongue_ui.shell import run_shell, show_failure

app = st.App(
    run_shell,
    routes=ROUTES,
    middleware=[Middleware(OwnerOnly)],
    lifespan=lifespan,
    on_script_error=show_failure,
)
