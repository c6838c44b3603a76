"""Every screen in Firefox, through Selenium, since Playwright drives only its own build of it."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.service.browser.support import WAIT_MS
from tests.service.coding import code
from tests.service.support import write_study

_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
DRIVER = shutil.which("geckodriver", path=_PATH)
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)  # the folder below
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        yield driver


@pytest.mark.skipif(not (FIREFOX and DRIVER), reason="Firefox or geckodriver is not installed")
def test_a_whole_study_in_firefox(site, firefox, tmp_path):
    until = WebDriverWait(firefox, WAIT_MS / 1000, 0.1, [WebDriverException]).until

    def find(path):
        return until(lambda _: firefox.find_element("xpath", path))

    def click(name):
        path = f"(//a|//button)[normalize-space()='{name}'][not(@aria-disabled='true')]"
        until(lambda _: firefox.find_element("xpath", path).click() or True)

    def field(label):
        return find(f"//*[@id=//label[.='{label}']/@for]")

    def see(words):
        until(lambda _: words in firefox.find_element("tag name", "body").text)
        assert firefox.execute_script("return document.body.scrollWidth <= innerWidth")
        assert not firefox.find_elements("css selector", "[role=alert]")

    firefox.get(site.url)
    field("Token").send_keys(site.token("ada"), Keys.ENTER)
    find("//input[@type='file']").send_keys(str(write_study(tmp_path / "study.csv", 60)))
    see("2026-05-01 23:30:00 UTC")
    assert find("(//p[@class='post'])[2]").value_of_css_property("direction") == "rtl"
    click("Start labelling")
    see("No results yet")
    site.queue.finish(1)
    field("Words").send_keys("прекрасный")
    until(lambda _: len(firefox.find_elements("css selector", ".post")) == 1)

    for name in "Checking", "Draw a sample", "Draw the sample", "Label it myself":
        click(name)
    see("Post 1")
    ActionChains(firefox).send_keys("4", Keys.ENTER).perform()
    see("Post 2")
    with site.http() as http:
        assert http.get("/v1/coders/1/posts").json()["marks"][0]["joy"]
        code(http, "ada", 55)
    click("Job 1")
    see("Precision")

    click("Findings")
    Select(field("Group by")).select_by_visible_text("event")
    see("flood")
    click("Differences")
    see("adjusted p")
    click("Report")
    firefox.switch_to.frame(find("//iframe"))
    until(lambda _: firefox.find_element("tag name", "img").get_property("naturalWidth"))
    firefox.switch_to.default_content()
    click("Adapting")
    field("Name of the new pipeline").send_keys("town", Keys.ENTER)
    see("ada/town")
    click("Download")
    find("//button[b='CSV']").click()
    until(lambda _: (tmp_path / "job-1.csv").exists())

    click("study")
    see("How the posts were read")
    for name in "Schedules", "New schedule":
        click(name)
    see("The first run is on")
    click("Add the schedule")
    see("Run now")
    click("Sign out")
    see("Sign in")
