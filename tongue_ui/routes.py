"""HTTP routes beside Streamlit's own. Like every request, they pass the guard first."""

from starlette.routing import BaseRoute

from tongue_ui.labelling import api

ROUTES: list[BaseRoute] = [*api.ROUTES]
