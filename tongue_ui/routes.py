"""HTTP routes beside Streamlit's own. Like every request, they pass the guard first."""

from starlette.routing import BaseRoute

ROUTES: list[BaseRoute] = []
