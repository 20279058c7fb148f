"""The page of `coverset label`, in a real browser."""

from pathlib import Path

import pytest
from browser import COLLISIONS
from command_line import rows_of, run
from samples import CLASSES, write_class_folders
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from serving import LabelServer

TABLE = Path("parts/to-label.csv")
SCRIPT = "<img src=x onerror=console.error(1)>"


@pytest.fixture
def server():
    run("split", write_class_folders("images"), "--sample", 24, "-o", "parts")
    started = LabelServer(TABLE, "--classes", ",".join(CLASSES))
    yield started
    started.process.kill()
    started.process.communicate()


def press(browser, *keys):
    ActionChains(browser.driver).send_keys(*keys).perform()


def text_of(browser, name):
    return browser.driver.find_element("id", name).text


def await_text(browser, name, text):
    WebDriverWait(browser.driver, 60, 0.02).until(lambda _: text in text_of(browser, name))


def labels():
    return [row["label"] for row in rows_of(TABLE.read_text())]


def test_twenty_labels_by_keyboard_outlive_a_killed_server(browser, server):
    browser.open(server.link, 1200)
    for number in range(1, 21):
        await_text(browser, "place", f"Image {number}:")
        folder = text_of(browser, "place").split()[-1].split("/")[0]
        press(browser, str(CLASSES.index(folder) + 1))
    await_text(browser, "left", "20 of 24")
    assert browser.run("return document.getElementById('picture').naturalWidth") > 0
    assert browser.messages == []
    server.process.kill()
    server.process.wait()
    rows = rows_of(TABLE.read_text())
    assert labels() == [row["id"].split("/")[0] for row in rows[:20]] + [""] * 4
    press(browser, "1")
    await_text(browser, "status", "Not saved")
    assert "Image 21:" in text_of(browser, "place")


def test_undo_cannot_tell_zoom_and_a_new_class(browser, server):
    browser.open(server.link, 380)
    await_text(browser, "place", "Image 1:")
    browser.driver.find_element("id", "name").send_keys(SCRIPT, Keys.ENTER)
    press(browser, "4", "0", "2", "u", Keys.ARROW_RIGHT)
    await_text(browser, "status", "Took back")
    await_text(browser, "place", "Image 4:")
    browser.driver.find_element("css selector", "#classes button").click()
    await_text(browser, "left", "3 of 24")
    assert labels()[:5] == [SCRIPT, "cannot tell", "", "bcc", ""]
    assert text_of(browser, "classes").splitlines()[0].split()[-2:] == ["1", "9"]
    assert browser.run(COLLISIONS) == []
    width = "return document.getElementById('picture').width"
    before = browser.run(width)
    press(browser, "z")
    assert browser.run(width) > 1.8 * before

    server.label(4, "nv")
    press(browser, "1")
    await_text(browser, "status", "someone else has labelled")
    assert labels()[4] == "nv"
    press(browser, "?")
    await_text(browser, "place", "Image 2:")
    assert browser.messages == []
    assert all(url.startswith((server.url, "blob:", "data:")) for url in browser.urls())
