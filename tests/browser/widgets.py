"""Using Streamlit's widgets. A page arrives piece by piece, so each step first waits until it is whole."""

from contextlib import suppress

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

# The page calls itself idle until the server answers, so only the socket tells that a run is coming.
WATCH_SOCKET = """{
    const send = WebSocket.prototype.send;
    const heard = () => (window.quietSince = performance.now());
    WebSocket.prototype.send = function (data) {
        window.quietSince = Infinity;
        this.addEventListener("message", heard);
        send.call(this, data);
    };
}"""
_SETTLED = """(asked) => performance.now() - Math.max(asked, window.quietSince) > 100
    && document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid=stSkeleton]')"""


def settle(tab):
    tab.wait_for_function(_SETTLED, arg=tab.evaluate("performance.now()"))


def click(locator, **options):
    settle(locator.page)
    locator.click(**options)


def press(tab, name, role="button", **matching):
    click(tab.get_by_role(role, name=name, **matching))


def open_page(tab, title):
    click(tab.get_by_test_id("stSidebarNav").get_by_role("link", name=title))


def enter(tab, label, text):
    """Type into a field and leave it, which is when Streamlit takes the text."""
    settle(tab)
    field = tab.get_by_role("textbox", name=label, exact=True)
    field.fill(text)
    field.blur()


def choose(tab, label, option):
    """A list closes if the page scrolls or moves under it, and is then opened again."""
    for _ in range(10):
        press(tab, label, "combobox")
        with suppress(PlaywrightTimeout):
            tab.get_by_role("option", name=option, exact=True).click(timeout=5000)
            return
        tab.keyboard.press("Escape")
    raise AssertionError(f"{label} does not offer {option}.")


def upload(tab, files, label=""):
    """Send files, given as bytes by name, to the uploader with this label."""
    settle(tab)
    uploader, replies = tab.get_by_test_id("stFileUploader").filter(has_text=label), set()

    def all_sent(reply):
        if "upload_file" in reply.url and reply.request.method == "PUT":
            replies.add(reply.url)
        return len(replies) == len(files)

    payload = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data} for name, data in files.items()
    ]
    with tab.expect_response(all_sent):
        uploader.locator("input[type=file]").set_input_files(payload)
    expect(uploader.get_by_role("progressbar")).to_have_count(0)
    settle(tab)
