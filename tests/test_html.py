"""The HTML report, in a real browser."""

import os

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from tests.conftest import program

TYPES = """
[struct."Game.Loose"]
fields = ["byte a", "long b", "bool c"]
[struct."Game.Net.Holder"]
fields = ["Loose first", "int? second", "char third"]
[class."Game.Net.Big"]
fields = ["Holder held", "string name", "Guid a, b"]
[struct.Union]
layout = "explicit"
fields = ["[FieldOffset(0)] int whole", "[FieldOffset(1)] byte part"]
[struct.Event]
layout = "explicit"
fields = ["[FieldOffset(0)] int kind", "[FieldOffset(4)] string text"]
[struct."'</script><img src=x onerror=alert(1)>'"]
"""


@pytest.fixture(scope="module")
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


class Page:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address
        browser.set_window_size(1200, 800)
        browser.get(address)

    def find(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)"
        return self.browser.execute_script(script, selector)

    def click(self, selector):
        self.find(selector)[0].click()

    @property
    def names(self):
        return self.texts("tr.type .own")


@pytest.fixture
def page(cli, write, browser, tmp_path):
    many = "".join(f"[enum.E{number}]\n" for number in range(60))
    inputs = write(TYPES + many), write("[struct", "bad.toml")
    assert cli("report", *inputs, "--target", "linux-x64", "--format", "html", "-o", "report.html").code == 2
    return Page(browser, (tmp_path / "report.html").as_uri())


def test_names_stay_text_and_failed_inputs_and_risky_savings_are_shown(page):
    assert "</script><img src=x onerror=alert(1)>" in page.names and not page.find("img")
    assert "bad.toml:1: invalid TOML" in page.texts("#failed")[0]
    assert (page.names[0], "(8)" in page.texts("tr.type")[0]) == ("Game.Loose", True)


def test_a_heap_adds_its_columns_and_the_declarations_to_change(cli, write, browser, tmp_path):
    rows = "24 1 Missing.Type [Other.dll]\n2424 5 Game.Loose[] [spec.dll]\n96 1,000 Game.Net.Big [spec.dll]"
    heap = write(f"Object Bytes  Count  Type\n{rows}", "heap.txt")
    cli("report", write(TYPES), "--heap", heap, "--target", "linux-x64", "--format", "html", "-o", "report.html")
    page = Page(browser, (tmp_path / "report.html").as_uri())
    assert page.texts("#types > thead th")[2:5] == ["Count", "On the heap", "Heap saves"]
    assert page.texts("tr.type")[0].split()[1:7] == ["change", "Game.Loose", "class", "1,000", "96,000", "(8,000)"]
    page.find("#kind")[0].send_keys("array")
    assert page.texts("tr.type")[0].split()[:5] == ["Game.Loose[]", "array", "5", "~12,120", "(~4,000)"]
    assert page.find("#risk")[0].is_displayed()
    for summary in page.find("summary"):
        summary.click()
    changes, unmatched = page.texts("details")
    assert "public long b;" in changes and "may be stored" in changes and "Missing.Type" in unmatched


def test_auto_advice_comes_with_its_warning(cli, write, browser, tmp_path):
    spec = write('[struct.S]\nfields = ["long a", "int b"]')
    cli("report", spec, "--target", "win-x86", "--format", "html", "-o", "report.html")
    page = Page(browser, (tmp_path / "report.html").as_uri() + "#type=S")
    assert "an auto type cannot be marshaled at all" in page.texts(".detail")[0]
    assert page.texts(".detail .code")[0] == "[StructLayout(LayoutKind.Auto)]"


@pytest.mark.parametrize("name", ["Game.Loose", "Game.Net.Holder", "Game.Net.Big", "Union", "Event"])
def test_a_types_detail_is_what_show_prints(cli, page, name):
    page.browser.get(f"{page.address}#type={name}")
    shown = cli("show", "spec.toml", "--type", name, "--target", "linux-x64", "--optimize")
    said = [" ".join(each.replace("\xa0", " ").split()) for each in page.texts(".detail dd, .fields tbody tr")]
    assert said and [each for each in said if each not in shown.prose] == []
    labels = [line.split()[0] for line in shown.out.splitlines() if line[:2] == "  " and line[2:3].isalpha()]
    labels = [each for each in labels if each not in ("boxed", "ctypes", "offset")]
    assert [each for each in page.texts(".detail dt") if each] == labels
    managed = "".join(page.texts(".views > :nth-child(2) .map :is(.byte, .padding, .overlap)")).replace("\xa0", ".")
    picture = shown.out.split("\n\n")[2] if managed else ""
    rows = [line[8:43] for line in picture.splitlines() if line[:6].strip().isdigit()]
    assert managed == "".join(rows).replace(" ", "")
    assert bool(managed) == (name != "Event")


def test_filters_have_an_address_and_back_restores_them(page):
    page.find("#search")[0].send_keys("net.*")
    assert sorted(page.names) == ["Game.Net.Big", "Game.Net.Holder"]
    page.find("#kind")[0].send_keys("class")
    assert page.names == ["Game.Net.Big"]
    page.click("tr.type")
    page.browser.refresh()
    assert (page.names, len(page.find("tr.detail"))) == (["Game.Net.Big"], 1)
    page.browser.back()
    assert (len(page.names), page.find("#kind")[0].get_attribute("value")) == (2, "")
    page.browser.back()
    page.click("#problems")
    assert page.names == ["Event"]


def test_ties_do_not_depend_on_earlier_clicks(page):
    page.click("th[data-key=size]")
    by_size = page.names
    for key in ("name", "name", "size"):
        page.click(f"th[data-key={key}]")
    assert (page.names, by_size[0]) == (by_size, "Game.Net.Big")


def test_a_narrow_window_keeps_names_readable_and_the_focus_in_view(page):
    page.browser.set_window_size(500, 500)
    assert page.find("tr.type .name")[0].size["width"] > 400
    page.browser.execute_script("arguments[0].focus()", page.find("tr.type button")[-1])
    keys = webdriver.ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB * 15).key_up(Keys.SHIFT)
    keys.perform()
    script = "return [document.activeElement, document.querySelector('thead')].map(it => it.getBoundingClientRect())"
    focused, header = page.browser.execute_script(script)
    assert focused["top"] >= header["bottom"]
