"""The helper's routes. They answer in milliseconds, and work while the page's script is not running."""

import json
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tongue_core.errors import TongueMapError, file_failure
from tongue_core.study import adjudication, preferences, queue
from tongue_core.study.photos import get_photo, select_photos
from tongue_core.study.readings import Reading
from tongue_core.study.store import Study
from tongue_ui.label.actions import ACTIONS, Opened
from tongue_ui.label.desk import WEB
from tongue_ui.label.wire import Json

_READER = "/labelling/{study}/{reader:int}/{mode}"
HASH_DIGITS = 16


class PhotoGone(TongueMapError):
    """Tells the browser to stop trying."""


def _script(request: Request) -> Response:
    scripts = {file.name: file for file in WEB.iterdir() if file.name.endswith(".js")}
    if script := scripts.get(request.path_params["name"]):
        # Not StaticFiles: it takes the type from Windows's registry, which may call a script plain text.
        return Response(script.read_bytes(), media_type="text/javascript")
    return Response(status_code=HTTPStatus.NOT_FOUND)


def _find(study: Study, path: Json, sent: Json) -> Json:
    """The photo that was asked for, or else the queue's next."""
    photo_id = sent["photo"] or (
        adjudication.next_dispute_id(study, sent["skipped"])
        if path["mode"] == "adjudication"
        else queue.next_photo_id(study, path["reader"], sent["skipped"])
    )
    if photo_id is None:
        return {"photo": None}
    photo = get_photo(study, photo_id)
    # With the hash in its address, work that was kept in a browser can never land on another picture.
    address = f"{photo.id}/{photo.sha256[:HASH_DIGITS]}"
    return {"photo": {"id": photo.id, "address": address, "height": photo.height, "width": photo.width}}


def _act(study: Study, path: Json, sent: Json) -> Json | bytes | None:
    found = select_photos(study, "photos.id = :photo", path)
    if not found or found[0].sha256[:HASH_DIGITS] != path["hash"]:
        raise PhotoGone("This photo has been withdrawn or cropped meanwhile: reload the page.")
    reading = Reading(path["photo"], path["reader"], path["mode"] == "adjudication")
    return ACTIONS[path["action"]](Opened(study, found[0], reading), sent)


def _route(path: str, handler: Callable[[Study, Json, Json], Any]) -> Route:
    def answer(path: Json, body: bytes) -> Response:
        try:
            study = preferences.study_by_key(path["study"])
            if study is None:
                raise TongueMapError("The study's folder cannot be found: check that its disk is connected.")
            reply = handler(study, path, json.loads(body))
        except PhotoGone as error:
            return JSONResponse({"error": str(error)}, HTTPStatus.GONE)
        except TongueMapError as error:
            return JSONResponse({"error": str(error)}, HTTPStatus.CONFLICT)
        except OSError as error:
            return JSONResponse({"error": file_failure(error)}, HTTPStatus.CONFLICT)
        except (KeyError, TypeError, ValueError, OverflowError):
            return JSONResponse(
                {"error": "The request was not understood: reload the page."}, HTTPStatus.BAD_REQUEST
            )
        return Response(reply, media_type="image/jpeg") if isinstance(reply, bytes) else JSONResponse(reply)

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, request.path_params, await request.body())

    return Route(path, endpoint, methods=["POST"])


ROUTES = [
    Route("/labelling/web/{name}", _script),
    _route(f"{_READER}/find", _find),
    _route(_READER + "/{photo:int}/{hash}/{action}", _act),
]
