import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from http.client import HTTPResponse
from pathlib import Path

import pytest
import requests

import tongue_core as tm
from tests.care import photo_of
from tests.clinic import dump, run
from tests.waiting import wait_until
from tongue_core.api import addresses, listening
from tongue_core.api.certificates import own_certificate
from tongue_core.api.guard import Limits
from tongue_core.api.routes import ROOT, build_api
from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.encoding import encode_jpeg
from tongue_core.errors import TongueMapError
from tongue_core.reporting.answers import photo_answers
from tongue_core.study.photos.photo_records import select_photos

KEY = "a key for the tests"
WITH_KEY = {"Authorization": f"Bearer {KEY}"}
HOSTS = addresses.own_names(addresses.LOOPBACK)


def files(*shows):
    return [("photo", ("IMG_0001.jpg", photo_of(words, seed))) for seed, words in enumerate(shows)]


def post(server, path, photos, headers=WITH_KEY, **fields):
    return requests.post(f"{server.url}{ROOT}/{path}", fields, files=photos, headers=headers, timeout=120)


def send_headers_only(server, **headers):
    """A request whose body never comes."""
    headers = {
        "Host": f"127.0.0.1:{server.port}",
        "Content-Type": "multipart/form-data; boundary=b",
    } | headers
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    lines = [
        f"POST {ROOT}/answers HTTP/1.1",
        *(f"{name}: {value}" for name, value in headers.items()),
        "",
        "",
    ]
    connection.sendall("\r\n".join(lines).encode())
    return connection


def status_of(connection):
    with closing(connection), closing(HTTPResponse(connection)) as response:
        response.begin()
        return response.status


def test_an_answer_is_what_examine_gives_and_only_an_examination_is_stored(listen, study, tmp_path):
    server, photos, before = listen(build_api(study, KEY, HOSTS)), files("", "dark", "lesion"), dump(study)
    answer = post(server, "answers", photos, flag=["lump", "ulcer"]).json()
    assert dump(study) == before and answer["decision"] == "refer" and len(answer["reasons"]) == 5
    for _ in range(2):
        stored = post(server, "examinations", photos, patient="P1", flag=["ulcer", "lump"])
        assert (stored.status_code, stored.json()) == (201, answer)
    assert [photo.patient for photo in select_photos(study)] == ["P1"] * 3
    paths = [tmp_path / str(number) / "IMG_0001.jpg" for number in range(3)]
    for path, (_, (_, data)) in zip(paths, photos, strict=True):
        path.parent.mkdir()
        path.write_bytes(data)
    assert json.loads(json.dumps(tm.examine(study, "P1", paths, flags=["ulcer", "lump"]).to_json())) == answer


def test_the_worklist_has_whoever_an_examination_refers(listen, study):
    server = listen(build_api(study, KEY, HOSTS))
    post(server, "examinations", files("lesion"), patient="P1", date="2026-03-02")

    def get(headers=WITH_KEY, **query):
        return requests.get(f"{server.url}{ROOT}/worklist", query, headers=headers, timeout=120)

    (row,) = get().json()["rows"]
    assert (row["patient"], row["reason"], row["since"]) == ("P1", "refer", "2026-03-02")
    assert get(on="2026-03-01").json() == {"on": "2026-03-01", "rows": [], "not_compared": 0}
    assert (get(on="soon").status_code, get(headers={}).status_code) == (422, 401)


def test_a_studys_own_model_answers(listen, demo_study):
    server = listen(build_api(demo_study, KEY, HOSTS))
    listed = requests.get(f"{server.url}{ROOT}/models", headers=WITH_KEY, timeout=60).json()
    assert {one["name"] for one in listed} == {"finder", "demo regions", "demo screening"}
    photo = [("photo", ("new.jpg", encode_jpeg(synthetic_tongue(300, "cancer")[0])))]
    answer = post(server, "answers", photo, model="demo screening").json()
    assert (answer["decision"], answer["photos"][0]["top_class"]) == ("refer", "cancer")


def test_a_stranger_gets_nothing_from_any_address(listen, study):
    server = listen(build_api(study, KEY, HOSTS))
    described = requests.get(f"{server.url}{ROOT}/openapi.json", headers=WITH_KEY, timeout=60).json()
    assert "multipart/form-data" in described["paths"][f"{ROOT}/answers"]["post"]["requestBody"]["content"]
    for path in [*described["paths"], f"{ROOT}/openapi.json", "/docs"]:
        for headers, status in (
            ({}, 401),
            ({"Authorization": "Bearer wröng"}, 401),
            (WITH_KEY | {"Host": "clinic.invalid"}, 403),
            (WITH_KEY | {"Origin": "http://clinic.invalid"}, 403),
        ):
            response = requests.get(server.url + path, headers=headers, timeout=60)
            assert (response.status_code, list(response.json())) == (status, ["error"])
    assert requests.get(f"{server.url}/docs", headers=WITH_KEY, timeout=60).status_code == 404


def test_bad_input_gets_one_sentence(listen):
    server = listen(build_api(None, KEY, HOSTS))
    for path, photos, fields, status, cause in (
        ("answers", [("picture", ("a.jpg", b"x"))], {}, 422, "`photo` is missing"),
        ("answers", [("photo", (None, "text"))], {}, 422, "`photo` is not valid"),
        ("answers", [("photo", ("C:\\a.jpg", b"x"))], {}, 422, "^a.jpg is cut short"),
        ("answers", [("photo", ("a.jpg", b"x"))] * 61, {}, 400, "Too many files"),
        ("answers", None, {"photo": "a"}, 415, "multipart"),
        ("answers", files(""), {"flag": "cough"}, 422, "not a red flag"),
        ("answers", files(""), {"model": "mine"}, 422, "only the finder"),
        ("examinations", files(""), {"patient": "P1"}, 404, "Nothing is served"),
    ):
        response = post(server, path, photos, **fields)
        assert response.status_code == status and re.search(cause, response.json()["error"])


def test_the_key_the_size_and_the_load_are_checked_before_the_body_is_read(listen):
    server = listen(build_api(None, KEY, HOSTS, Limits(request_bytes=10**6, bytes_at_once=10**6)))
    assert status_of(send_headers_only(server, **{"Content-Length": 100})) == 401
    assert status_of(send_headers_only(server, **WITH_KEY, **{"Content-Length": 10**6 + 1})) == 413
    assert status_of(send_headers_only(server, **WITH_KEY, **{"Transfer-Encoding": "chunked"})) == 411
    with closing(send_headers_only(server, **WITH_KEY, **{"Content-Length": 10**6})):
        busy = post(server, "answers", files(""))
        assert (busy.status_code, busy.headers["Retry-After"]) == (429, "2")
    wait_until(lambda: post(server, "answers", files("")).ok, "the lost upload's place")


def test_a_stalled_upload_is_dropped_and_the_rate_is_limited(listen):
    server = listen(build_api(None, KEY, HOSTS, Limits(requests_a_minute=1, silent_seconds=0.05)))
    assert status_of(send_headers_only(server, **WITH_KEY, **{"Content-Length": 100})) == 400
    limited = post(server, "answers", files(""))
    assert limited.status_code == 429 and 0 < int(limited.headers["Retry-After"]) <= 60


def test_no_photo_reaches_a_temporary_file_and_no_failure_a_log(listen, monkeypatch, capfd, caplog):
    def fail(*_arguments):
        raise ValueError("PRIVATE")

    server = listen(build_api(None, KEY, HOSTS))
    monkeypatch.setattr(tempfile, "TemporaryFile", fail)
    large = [("photo", ("PRIVATE.jpg", photo_of("", 1) + b" " * 3_000_000))]
    assert post(server, "answers", large).json()["decision"] == "nothing found"
    monkeypatch.setattr(photo_answers, "find_in_file", fail)
    failed = post(server, "answers", large)
    logged = (Path(os.environ["TONGUEMAP_HOME"]) / "errors.log").read_text()
    assert failed.status_code == 500 and "ValueError" in logged
    assert not re.search(f"PRIVATE|{KEY}", failed.text + logged + caplog.text + "".join(capfd.readouterr()))


def test_beyond_this_computer_there_is_only_tls(listen, monkeypatch):
    app, certificate = build_api(None, KEY, HOSTS), own_certificate(HOSTS, "api")
    monkeypatch.setattr(listening, "_bound", lambda *_: pytest.fail("It must refuse before it listens."))
    with pytest.raises(TongueMapError, match="only over TLS"):
        listening.Listener(app, "0.0.0.0", 0, None)
    monkeypatch.setenv("TONGUEMAP_KEY", "short")
    assert "at least 16 characters" in run("serve", "--host", "0.0.0.0")
    monkeypatch.undo()
    url = f"{listen(app, certificate).url}{ROOT}/models"
    assert url.startswith("https://") and requests.get(url, headers=WITH_KEY, verify=str(certificate.file)).ok


def test_a_certificate_is_kept_while_it_covers_the_addresses():
    first = own_certificate(["127.0.0.1", "localhost"], "api").file.read_bytes()
    assert own_certificate(["127.0.0.1"], "api").file.read_bytes() == first
    assert own_certificate(["127.0.0.2"], "api").file.read_bytes() != first


@pytest.mark.skipif(sys.platform == "win32", reason="One example is a shell command.")
def test_the_manuals_examples_run_against_the_command(tmp_path, monkeypatch):
    monkeypatch.delenv("TONGUEMAP_KEY", raising=False)
    (tmp_path / "new.jpg").write_bytes(encode_jpeg(synthetic_tongue(300, "cancer")[0]))
    command = [sys.executable, "-m", "tongue_core", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("TONGUEMAP_KEY", server.stdout.readline().removeprefix("Key: ").strip())
            address = re.search(r"127\.0\.0\.1:\d+", server.stdout.readline())[0]
            page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
            examples = dict(re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.replace("127.0.0.1:8600", address)))
            by_curl = subprocess.check_output(["sh", "-c", examples["sh"]], cwd=tmp_path)
            by_python = subprocess.check_output([sys.executable, "-c", examples["python"]], cwd=tmp_path)
        finally:
            server.kill()
    assert json.loads(by_curl)["reasons"][1] == "Photo 1 (new.jpg): 1 lesion found."
    assert by_python.strip() == b"refer"
