"""The server's page, as a real browser shows it."""

import json
import os
from pathlib import Path

import pytest
from browser import COLLISIONS
from command_line import run
from samples import write_class_folders, write_encoder
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from serving import Server

SCRIPT = "<img src=x onerror=console.error(1)>"
TOKEN = "a-token-of-enough-length"
PICTURES = "return [...document.images].every(x => x.naturalWidth) && document.images.length"


@pytest.fixture
def image():
    (write_class_folders("labelled") / "mel").rename(f"labelled/{SCRIPT}")
    run("fit", "labelled", "--encoder", write_encoder("encoder"), "-o", "model.cset")
    return (write_class_folders("new", 1, 1) / "mel/0.png").rename(f"{SCRIPT}.png").resolve()


def shown(browser, selector):
    def found(driver):
        return [x for x in driver.find_elements("css selector", selector) if x.is_displayed()]

    return WebDriverWait(browser.driver, 60, 0.05).until(found)


def test_an_upload_gets_its_answer_and_names_stay_text(browser, image):
    run("predict", "model.cset", image, "--explain", "labelled", "-o", "expected.json")
    [expected] = json.loads(Path("expected.json").read_text())["rows"]
    with Server("model.cset", "--explain", "labelled") as server:
        browser.open(server.link, 360)
        shown(browser, "#files")[0].send_keys(str(image))
        assert shown(browser, ".decision")[0].text == expected["decision"] == SCRIPT
        assert [x.text for x in shown(browser, ".label")] == expected["set"]
        assert shown(browser, "h3")[0].text == image.name
        WebDriverWait(browser.driver, 60, 0.05).until(
            lambda _: browser.run(PICTURES) == 1 + len(expected["similar"])
        )
        text = shown(browser, "body")[0].text
        assert "not a medical device" in text
        assert "at least 90%" in text
        assert browser.run(COLLISIONS) == []
        assert browser.messages == []
        assert all(url.startswith((server.url, "blob:", "data:")) for url in browser.urls())
        assert browser.driver.current_url == server.url != server.link

        Path("damaged.png").write_bytes(b"no image")
        shown(browser, "#files")[0].send_keys(os.path.abspath("damaged.png"))
        assert "damaged.png): it is not a JPEG" in shown(browser, ".flag")[0].text


@pytest.mark.usefixtures("image")
def test_the_token_and_the_file_chooser_are_reached_by_keyboard(browser):
    with Server("model.cset", env=os.environ | {"COVERSET_TOKEN": TOKEN}) as server:
        browser.open(server.url, 900)
        shown(browser, "#token")
        ActionChains(browser.driver).send_keys(Keys.TAB, TOKEN, Keys.ENTER).perform()
        [chooser] = shown(browser, "#files")
        assert browser.driver.switch_to.active_element == chooser
        assert not [url for url in browser.urls() if TOKEN in url]
