"""The real client, against the test's own stand-in for the site on loopback."""

import errno
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from tongue_core.errors import TongueMapError
from tongue_core.networks import weights


@pytest.fixture
def download_from(tmp_path, monkeypatch):
    """Gives the message of a download from that port, which must fail."""
    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)

    def download(port):
        address = f"http://127.0.0.1:{port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        with pytest.raises(TongueMapError) as failure:
            weights.weights_path("vgg16")
        return str(failure.value)

    return download


def test_no_token_is_sent_and_a_refusal_is_not_called_a_lack_of_network(download_from):
    requests = []

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(str(self.headers))
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refusing) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        message = download_from(site.server_port)
        site.shutdown()
    assert "status 403" in message and "internet" not in message
    assert requests and not any("hf_made_up" in headers for headers in requests)


def test_other_failures_have_their_own_causes(download_from, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        port = unanswered.getsockname()[1]
        with monkeypatch.context() as patch:
            patch.setattr("time.sleep", lambda _: None)
            assert "connect to the internet" in download_from(port)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        assert "HF_HUB_OFFLINE" in download_from(port)
    for error, cause in (
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "is full"),
        (PermissionError(errno.EACCES, "Permission denied", "blobs"), "cannot be written to"),
        (ValueError("Something new"), "Something new"),
    ):

        def failing(*_, error=error, **__):
            raise error

        monkeypatch.setattr(huggingface_hub, "hf_hub_download", failing)
        assert cause in download_from(port)
