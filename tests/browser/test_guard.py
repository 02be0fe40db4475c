"""The guard, against the test's own server on loopback."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def get(server, path, headers):
    connection = HTTPConnection(urlsplit(server.url).netloc)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def test_it_listens_on_loopback_only(server):
    assert {link.laddr.ip for link in server.process.net_connections() if link.status == "LISTEN"} == {
        "127.0.0.1"
    }


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "clinic.example"},
        {"Host": "localhost.clinic.example"},
        {"Origin": "http://clinic.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
)
def test_a_foreign_request_is_refused_before_streamlit_sees_it(server, server_home, headers):
    for path in ("/", "/label", "/media/a.jpg", "/_stcore/health"):
        assert get(server, path, headers).status == 403
    assert get(server, "/_stcore/stream", {**UPGRADE, **headers}).status == 403
    assert not (server_home / "looked-up").exists()


def test_its_own_tab_is_served_and_told_to_keep_nothing(server):
    assert get(server, "/_stcore/stream", {**UPGRADE, "Origin": server.url}).status == 101
    response = get(server, "/", {"Origin": server.url})
    assert (response.status, response.getheader("Cache-Control")) == (200, "no-store")
    assert "default-src 'self'" in response.getheader("Content-Security-Policy")
