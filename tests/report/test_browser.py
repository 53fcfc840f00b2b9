"""The HTML page in Chromium."""

import os
import shutil

import pytest

from mlbench.report.render import write_document
from tests.report import made_up

webdriver = pytest.importorskip("selenium.webdriver")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    results = made_up.results(9, 4, measures=("f1", "hamming_loss"), diagrams=("nemenyi",), layout="stacked")
    write_document(made_up.document(results), folder, "ieee", ["svg"])
    return folder


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("google-chrome") or shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.add_argument("--headless=new")
    options.add_argument("--disable-background-networking")
    options.add_argument("--disable-dev-shm-usage")
    if getattr(os, "geteuid", lambda: 1)() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(params=[1280, 360])
def page(request, browser, folder):
    metrics = {"width": request.param, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get((folder / "report.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def found(page, selector):
    return page.find_elements("css selector", selector)


def test_the_page_fits_needs_no_network_and_opens_with_its_summary(page):
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert [image.get_property("naturalWidth") > 0 for image in found(page, "img")] == [True, True]
    [summary] = found(page, "header p")
    assert "Ours has the best average rank on F1" in summary.text
    assert summary.location["y"] < 300


def test_the_contents_lead_to_every_table_and_figure(page):
    links = {link.get_attribute("hash"): link for link in found(page, "nav a")}
    assert set(links) == {"#summary"} | {
        f"#{each.get_attribute('id')}" for each in found(page, "main figure")
    }
    links["#tab-friedman"].click()
    assert (
        0
        <= round(page.execute_script("return document.querySelector(':target').getBoundingClientRect().top"))
        < 800
    )


def test_a_header_sorts_each_section_and_footers_stay_below(page):
    def sections():
        return page.execute_script(
            "return [...document.querySelectorAll('#tab-stacked tbody')]"
            ".map(body => [...body.querySelectorAll('td:nth-child(2)')].map(cell => cell.textContent))"
        )

    before, header = sections(), found(page, "#tab-stacked thead button")[1]
    assert before[0][:4] not in (sorted(before[0][:4]), sorted(before[0][:4], reverse=True))
    for reverse in (False, True):
        header.click()
        assert sections() == [[*sorted(cells[:4], reverse=reverse), *cells[4:]] for cells in before]
    header.click()
    assert sections() == before


def test_the_button_copies_the_tables_latex(page, folder):
    from selenium.webdriver.support.wait import WebDriverWait

    [button] = found(page, "#tab-stacked .copy")
    button.click()
    WebDriverWait(page, 10, 0.05).until(lambda _: button.text == "Copied")
    box = page.execute_script("return document.body.appendChild(document.createElement('textarea'))")
    box.send_keys(webdriver.Keys.CONTROL, "v")
    assert box.get_property("value") == (folder / "tables/stacked.tex").read_text(encoding="utf-8")
