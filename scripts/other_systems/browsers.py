"""The main journey in Firefox and in WebKit, Safari's engine: upload, paint, box, answer and note."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.domain.classes import Label
from tongue_core.domain.encoding import encode_jpeg

PATIENCE_SECONDS = 400
# The Label page is inside a shadow root, where WebDriver's own search does not look.
_FIND = """
const [selector, text] = arguments;
const all = (root) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? all(each.shadowRoot) : [])),
];
const shown = (each) => each.type === "file" || each.getClientRects().length;
return all(document).find((each) => shown(each) && !each.disabled && each.textContent.includes(text)) ?? null;
"""


def firefox() -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr")
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


def webkit() -> WebDriver:
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(_program("WebKitWebDriver")))


def _program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise SystemExit(f"Install {name}, or put it on PATH.")
    return path


class User:
    def __init__(self, driver: WebDriver, screenshots: Path) -> None:
        self.driver, self.screenshots = driver, screenshots

    def until(self, what: str, condition: Callable[[], Any]) -> Any:
        moving = (StaleElementReferenceException, ElementClickInterceptedException)
        return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.3, moving).until(lambda _: condition(), what)

    def glimpse(self, selector: str, text: str = "") -> WebElement | None:
        return self.driver.execute_script(_FIND, selector, text)

    def sees(self, selector: str, text: str = "") -> WebElement:
        return self.until(f"No {selector} with {text!r} came.", lambda: self.glimpse(selector, text))

    def settles(self) -> None:
        """The page calls itself idle until the server has answered, so first give that a moment."""
        time.sleep(1)
        self.sees('[data-test-script-state="notRunning"]')

    def clicks(self, selector: str, text: str = "") -> None:
        def click() -> bool:
            self.sees(selector, text).click()
            return True

        self.settles()
        self.until(f"{selector} with {text!r} could not be clicked.", click)

    def fills(self, selector: str, text: str) -> None:
        self.sees(selector)
        self.settles()
        self.sees(selector).send_keys(text)

    def opens(self, page: str) -> None:
        self.clicks('[data-testid="stSidebarNav"] a', page)

    def presses(self, keys: str) -> None:
        ActionChains(self.driver).send_keys(keys).perform()

    def drags(self, shape: tuple[int, ...], *places: tuple[float, float]) -> None:
        """Through places that are given in the pixels of a photo of that shape."""
        stage = self.sees("canvas.upper-canvas").rect
        scale = min(stage["width"] / shape[1], stage["height"] / shape[0])
        actions = ActionChains(self.driver, duration=50)
        pointer = actions.w3c_actions.pointer_action
        for number, (x, y) in enumerate(places):
            pointer.move_to_location(
                round(stage["x"] + stage["width"] / 2 + (x - shape[1] / 2) * scale),
                round(stage["y"] + stage["height"] / 2 + (y - shape[0] / 2) * scale),
            )
            if number == 0:
                pointer.pointer_down()
        pointer.pointer_up()
        actions.perform()

    def shoots(self, name: str) -> None:
        self.driver.save_screenshot(self.screenshots / f"{name}.png")


def journey(start: Callable[[], WebDriver], entry: str, folder: Path) -> None:
    """As a new user of a dashboard with no study. `entry` lets the browser in. Screenshots go to `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with start() as driver:
        user = User(driver, folder)
        driver.set_window_size(1366, 760)
        try:
            driver.get(entry)
            _from_upload_to_note(user, folder / "mouth.jpg")
        finally:
            user.shoots("last")
        print(f"The journey works in {driver.name} {driver.capabilities['browserVersion']}.", flush=True)


def _from_upload_to_note(user: User, file: Path) -> None:
    pixels, mask = synthetic_tongue(300, "cancer")
    file.write_bytes(encode_jpeg(pixels))
    user.fills('input[aria-label="Study name"]', "Clinic\t")
    user.clicks("button", "Create study")

    user.opens("Patient")
    user.clicks("button", "New patient")
    user.fills('input[aria-label="Patient id"]', "Müller-1")
    user.fills('input[type="file"]', str(file))
    user.sees('[data-testid="stFileUploader"]', file.name)
    user.until("The upload did not end.", lambda: not user.glimpse('[role="progressbar"]'))
    user.clicks("button", "Add them")

    user.clicks("button", "Outline 1 photo")
    user.fills('input[aria-label="Your name"]', "Reader A")
    user.clicks("button", "Start")
    user.sees('#desk[aria-busy="false"][data-photo="1"]')
    rows, columns = (mask == Label.NORMAL).nonzero()
    x, y = columns.mean(), rows.min() + 30
    user.presses("1b")
    user.drags(mask.shape, (x - 30, y), (x, y + 5), (x + 30, y))
    user.sees("#undo")
    user.sees('#saving[data-state="saved"]')
    rows, columns = (mask == Label.ABNORMAL).nonzero()
    corners = (columns.min() - 4, rows.min() - 4), (columns.max() + 4, rows.max() + 4)
    user.presses("d")
    user.drags(mask.shape, corners[0], (columns.mean(), rows.mean()), corners[1])
    user.sees("#hint", "Click outside")
    user.presses("r")
    user.drags(mask.shape, (100, 400), (200, 400), (300, 400))
    user.sees("dialog[open]")
    user.presses(f"20{Keys.ENTER}")
    user.sees(".size", "mm")
    user.sees('#saving[data-state="saved"]')
    user.shoots("label")
    user.clicks('button[data-command="finish"]')

    def finished() -> bool:
        if user.glimpse("dialog[open]"):
            user.presses("f")
        return not user.glimpse('#desk[data-photo="1"]')

    user.until("The photo was not finished.", finished)

    user.opens("Point map")
    user.sees(".scatterlayer .point")
    user.sees("button", "Download answer")
    user.shoots("answer")

    user.opens("Patient")
    user.clicks("button", "Note")
    user.sees("button", "Download the note")
    user.settles()
    user.driver.switch_to.frame(user.sees("iframe"))
    user.sees("h1", "Müller-1")
    user.sees("h2", "Lesion")
    user.until(
        "The note's photos did not load.",
        lambda: user.driver.execute_script(
            "return document.images.length && [...document.images].every((each) => each.naturalWidth)"
        ),
    )
    user.driver.switch_to.default_content()
