import csv
import io
import os

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.conftest import program
from tests.test_show import UNION

TYPES = f"""
targets = ["linux-x64"]
[struct.Tight]
fields = ["int a", "int b"]
[struct.Loose]
fields = ["byte a", "long b", "bool c"]
[class.Big]
fields = ["decimal a, b, c"]
[struct."'</script><img src=x onerror=alert(1)>'"]
{UNION}
"""


def names(cli, *options):
    return [row["name"] for row in cli("report", "spec.toml", "--format", "json", *options).json["types"]]


def test_totals_come_first_and_cover_rows_that_top_hides(cli, write):
    lines = cli("report", write(TYPES), "--top", "1").out.splitlines()
    assert lines[0] == "5 types on linux-x64 net10.0, of which the first 1 are shown"
    assert lines[2] == "reordering fields would save 8 bytes in 1 type"
    assert lines[-3].split() == ["24", "40", "24", "14", "(8)", "no", "Loose"]


def test_sorting_and_filters(cli, write):
    write(TYPES)
    assert names(cli, "--sort", "size", "--top", "2") == ["Big", "Loose"]
    assert names(cli, "--kind", "class") == names(cli, "--min-size", "25") == ["Big"]
    assert names(cli, "--min-savings", "1") == names(cli, "--min-padding", "2") == ["Loose"]
    assert names(cli, "--blittable", "--no-generated") == ["Tight"]
    assert names(cli, "--problems") == ["Event"]


def test_csv_and_markdown_hold_the_same_rows(cli, write):
    table = list(csv.DictReader(io.StringIO(cli("report", write(TYPES), "--format", "csv").out)))
    assert [row["name"] for row in table] == names(cli)
    assert (table[0]["savings"], table[0]["blittable"]) == ("8", "false")
    assert (
        "| Loose | linux-x64 net10.0 | 24 | 40 | 24 | 14 | (8) | no |"
        in cli("report", "spec.toml", "--format", "markdown").out
    )


def test_one_bad_file_does_not_stop_the_rest(cli, write):
    write(TYPES, "in/good.toml")
    write(b"MZ broken", "in/bad.dll")
    run = cli("report", "in")
    assert run.code == 2
    assert "Loose" in run.out and "bad.dll" in run.err


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    service = webdriver.ChromeService(program("chromedriver"))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]
    for flag in flags + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, service) as driver:
        yield driver


def test_the_page_sorts_filters_and_opens_a_byte_map(cli, write, browser, tmp_path):
    def find(selector):
        return browser.find_elements(By.CSS_SELECTOR, selector)

    def shown():
        return [each.text for each in find("tr.type button")]

    cli("report", write(TYPES), "--format", "html", "-o", "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    assert shown()[0] == "Loose"
    assert "</script><img src=x onerror=alert(1)>" in shown() and not find("img")
    find("th[data-key=size]")[0].click()
    assert shown()[:2] == ["Big", "Loose"]
    find("#problems")[0].click()
    assert shown() == ["Event"]
    find("#problems")[0].click()
    find("#search")[0].send_keys("LOO")
    assert shown() == ["Loose"]
    find("tr.type")[0].click()
    managed, native = find(".map")
    assert [len(each.find_elements(By.CLASS_NAME, "padding")) for each in (managed, native)] == [14, 11]
    assert "declare b, a, c" in find("tr.detail")[0].text
