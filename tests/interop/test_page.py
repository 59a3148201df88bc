"""The page of `clew web`, in Chromium. With SCREENSHOTS=FOLDER each test leaves a picture there."""

import json
import os
import re
import shutil
import subprocess

import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright
from problems import QUEENS

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def url(binaries):
    command = [binaries / "clew", "web", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as web:
        yield web.stdout.readline().strip()
        web.kill()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def page(browser, url, request):
    """The page once its first example has run. It must throw nothing, and call no other site."""
    page = browser.new_page(viewport={"width": 1200, "height": 680})
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda it: it.url.startswith(url) or faults.append(it.url))
    page.goto(url)
    expect(page.locator("#status")).to_have_text("2 solutions, search complete")
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{request.node.name}.png")
    page.close()
    assert faults == []


def run_text(page, text):
    page.fill("#text", text)
    page.keyboard.press("Control+Enter")


def drop(page, name, text):
    files = page.evaluate_handle(
        """([name, text]) => {
            const files = new DataTransfer();
            files.items.add(new File([text], name));
            return files;
        }""",
        [name, text],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})


def drop_example(page, name):
    drop(page, name, (ROOT / "examples" / name).read_text())


def test_each_example_is_solved_drawn_and_traced(page):
    titles = page.locator("#example option:enabled").all_inner_texts()
    assert len(titles) > 5
    for title in titles:
        page.select_option("#example", label=title)
        page.click("#solutions-tab")
        expect(page.locator("#status")).to_have_text(re.compile("search complete|proven optimal"))
        expect(page.locator("#gallery").locator(".card, table").first).to_be_visible()
        page.click("#tree-tab")
        expect(page.locator("#position")).to_contain_text("Node 1 of")
        expect(page.locator("#error")).to_be_hidden()


def test_the_tree_is_stepped_and_played_by_keyboard(page):
    page.focus("#solutions-tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_have_text("Node 1 of 17")
    for key in ["Tab"] * 3 + ["Enter"] * 8:
        page.keyboard.press(key)
    expect(page.locator("#path li")).to_have_text(
        [f"row {row}: column {column}" for row, column in enumerate([1, 3, 0, 2])]
    )
    expect(page.locator("#board .queen")).to_have_count(4)
    expect(page.locator("#verdict")).to_have_text("A solution.")
    page.click("#play")
    expect(page.locator("#position")).to_have_text("Node 17 of 17")


def test_a_roster_from_two_tables_plots_its_best_and_bound(page):
    files = ["roster.toml", "data/people.csv", "data/days.csv"]
    page.set_input_files("#files", [ROOT / "examples" / name for name in files])
    expect(page.locator("#status")).to_have_text("Best 13, proven optimal")
    expect(page.get_by_role("img", name="Best 13 and bound 13")).to_be_visible()
    expect(page.locator("table.grid td")).to_have_count(16 * 28)


def test_a_dropped_ledger_is_matched_to_a_target(page):
    drop_example(page, "invoices.csv")
    page.get_by_label("Use of invoices.csv").select_option("target")
    page.get_by_label("Flags").fill("--group-by Customer")
    page.get_by_label("amount for invoices.csv").fill("1880.50")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("1 solution, search complete")
    expect(page.locator("#gallery")).to_contain_text("CN-0207")
    expect(page.locator("#notes")).to_contain_text("row 13 is the total")


@pytest.mark.parametrize("name", ["car.uvl", "browsers.pict"])
def test_a_dropped_model_is_counted_as_on_the_command_line(binaries, page, name):
    count = subprocess.check_output(
        [binaries / "clew", "solve", ROOT / "examples" / name, "--count"]
    )
    page.select_option("#goal", "GOAL_COUNT")
    drop_example(page, name)
    expect(page.locator("#status")).to_have_text(f"{int(count):,} solutions, search complete")


@pytest.mark.parametrize(
    "name, text",
    [
        ("syntax.toml", "[queens]\n\nn = = 4"),
        ("rule.toml", "[model]\nvariables = []\nrules = [{require = 'missing'}]"),
        ("key.toml", "[queens]\nn = 4\nm = 4"),
        (
            "twice.json",
            '{"knapsack": {"capacity": 1, "items": [\n{"weight": 1},\n{"weight": -1}]}}',
        ),
        ("item.dlx", "a b\na\nc"),
        ("rule.pict", "OS: linux, macos\n\nIF [Arch] = 1 THEN [OS] = 2;"),
    ],
)
def test_an_error_points_at_its_line(page, name, text):
    drop(page, name, text)
    page.get_by_role("alert").get_by_role("button", name="Go to line 3").click()
    selected = "(text) => text.value.slice(text.selectionStart, text.selectionEnd)"
    assert page.locator("#text").evaluate(selected) == text.splitlines()[2]
    expect(page.locator("#pause")).to_be_disabled()


def test_data_may_come_before_its_model_or_with_it(page, tmp_path):
    drop(page, "rows (1).txt", "id,size\na,1\nb,2\n")
    (tmp_path / "data.json").write_text('{"extra": 3}')
    (tmp_path / "model.toml").write_text(
        "[model]\nvariables = [{name = 'x', values = 'range(size(rows) + extra)'}]"
    )
    page.set_input_files("#files", [tmp_path / "data.json", tmp_path / "model.toml"])
    expect(page.locator("#status")).to_have_text("5 solutions, search complete")


def test_a_file_is_read_as_its_flags_say_and_never_garbled(page, tmp_path):
    drop(page, "model.txt", "OS: linux, macos, bsd")
    page.get_by_label("Use of model.txt").select_option("problem")
    page.get_by_role("button", name="Use").click()
    expect(page.get_by_role("alert")).to_contain_text("add --from pict")
    page.get_by_label("Flags").fill("--from pict --given \"OS != 'macos' && OS != 'bsd'\"")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_have_text("1 solution, search complete")
    page.select_option("#example", label="Permutations")
    page.select_option("#example", label="Your own problem")
    expect(page.locator("#text")).to_have_value("OS: linux, macos, bsd")

    (tmp_path / "old.pict").write_text("Drink: Café, Thé", encoding="cp1252")
    page.set_input_files("#files", tmp_path / "old.pict")
    expect(page.get_by_role("alert")).to_have_text("old.pict is not UTF-8 text")


def test_a_search_that_is_stopped_before_any_answer_can_go_on(page):
    page.route("**/v1/solve", lambda unanswered: None, times=1)
    run_text(page, "[queens]\nn = 8")
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("#status")).to_have_text("92 solutions, search complete")
    expect(page.locator("#run")).to_be_focused()


def test_choosing_a_value_greys_out_what_it_rules_out(page):
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 22, 21)")
    page.select_option("#example", label="A laptop's options")
    page.click("#values-tab")
    expect(page.locator("#left")).to_have_text("72 solutions left")
    memory = page.get_by_role("group", name="memory").get_by_role("button", disabled=True)
    page.get_by_role("button", name="base").press("Enter")
    expect(page.locator("#left")).to_have_text("30 solutions left")
    expect(memory).to_have_text(["32", "64"])
    page.keyboard.press("Enter")
    expect(page.locator("#left")).to_have_text("72 solutions left")
    expect(memory).to_have_count(0)
    drop_example(page, "car.uvl")
    expect(page.get_by_role("group", name="Deluxe").get_by_text("true")).to_be_disabled()


def test_two_million_boards_can_be_stopped_and_each_comes_once(page):
    run_text(page, "[queens]\nn = 15")
    expect(page.locator("#showing")).to_contain_text("of the first")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#status")).to_contain_text("stopped")
    page.get_by_role("button", name="Go on").click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#showing")).to_contain_text("25 to 48")
    expect(page.locator("#status")).to_have_text(f"{QUEENS[15]:,} solutions, search complete")
    expect(page.locator(".card")).to_have_count(24)


def test_users_text_stays_text_in_every_view(page):
    markup = "<i>`\\"
    model = {"variables": [{"name": markup, "labels": [markup, "plain"]}]}
    drop(page, "<i>.json", json.dumps({"model": model}))
    expect(page.locator("#gallery td").first).to_have_text(markup)
    page.click("#tree-tab")
    expect(page.locator("#canvas")).to_contain_text(f"{markup} = {markup}")
    page.click("#values-tab")
    page.get_by_role("button", name=markup).click()
    expect(page.locator("#left")).to_have_text("1 solution left")
    run_text(page, json.dumps({markup: 1}))
    expect(page.get_by_role("alert")).to_contain_text("<i>")
    expect(page.locator("i")).to_have_count(0)
