"""The lab as a user meets it, in headless Chromium."""

import shlex
import subprocess
import sys
from contextlib import contextmanager

import pytest

from mayday.core import document
from tests.lab.conftest import FIRST_LOAN, LOST, MARKER, command, running

pytestmark = pytest.mark.thorough
PATIENCE_MS = 600_000


@contextmanager
def page_of(browser, lab, **settings):
    """Fails on any console message, script error, dialog or request to another address."""
    context, trouble = browser.new_context(reduced_motion="reduce", **settings), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("console", lambda message: trouble.append(message.text))
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    own = f"http://127.0.0.1:{lab.port}/"
    context.route(
        lambda url: not url.startswith(own),
        lambda route: (trouble.append(route.request.url), route.abort()),
    )
    try:
        page = context.new_page()
        page.goto(lab.address)
        settled(page)
        yield page
    finally:
        context.close()
    assert trouble == []


def settled(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")
    assert page.text_content("#problem p") == ""


def press(page, selector):
    page.click(selector)
    settled(page)


def answer(page, selector, path=None):
    """Press something that asks a question, and say yes."""
    page.click(selector)
    page.wait_for_selector("#asking[open]")
    if path:
        page.fill("#asking [type=text]", path)
    press(page, "#yes")


def verdicts(page):
    return page.locator(".run h3 .tag:first-of-type:visible").all_inner_texts()


def as_shown(folder, text):
    program, *arguments = shlex.split(text)
    assert program == "mayday"
    return command(folder, *arguments)


def test_the_guide_leads_to_a_double_posting_its_learned_repair_and_a_file(browser, tmp_path):
    with running(tmp_path) as lab, page_of(browser, lab) as page:
        assert "reconbot" in page.inner_text("#who")
        assert (verdicts(page), page.is_disabled("#guarded")) == (["pass"], True)
        step = page.get_attribute(".step:has(.break.suggested)", "data-step")
        press(page, "#guide button")
        press(page, ".offer.suggested")
        assert verdicts(page) == ["pass", "fail"]
        assert f"A double posting: the write of step {step} " in page.inner_text("#headline")
        fault = page.inner_text(f".step[data-run='1'][data-step='{step}'] .fault")
        assert fault.index("was told") < fault.index("no reply") < fault.index("really happened")
        rows = page.inner_text("#tables .differs:has-text('reconciliations')")
        assert ("Old: 3 rows added" in rows, "New: 4 rows added" in rows) == (True, True)

        press(page, "#guide button:text('Learn a repair')")
        press(page, "#to-campaign")
        page.wait_for_selector("#campaign-events :text('accepted as v1')")
        assert "running" in page.inner_text("#campaign h1")
        press(page, "#campaign button:text('Stop')")
        page.wait_for_selector("#campaign code:text('mayday improve --resume c1')")
        with page.context.expect_page() as opened:
            page.click("text=The whole report")
        assert "reconbot" in opened.value.inner_text("body")
        opened.value.close()

        press(page, "#to-bench")
        press(page, "#guide button:text('Switch it on')")
        assert (verdicts(page), page.is_checked("#guarded")) == (["fail", "pass"], True)
        assert page.is_visible(f".step[data-run='1'][data-step='{step}'] .notes")
        press(page, "#guarded")
        assert (verdicts(page), page.is_checked("#guarded")) == (["pass", "fail"], False)
        page.go_back()
        page.reload()
        settled(page)
        assert verdicts(page) == ["fail", "pass"]

        answer(page, "#guide button:text('Save the attack')", "attacks/mine.yaml")
        bare, guarded = page.locator("#saved code").all_inner_texts()
        failing = page.locator(".run .command code").first.inner_text()
    assert document.read(tmp_path / "attacks/mine.yaml").data["faults"][0]["tool"]
    failed = as_shown(tmp_path, bare)
    assert (failed.status, "duplicate_reconciliation" in failed.out) == (1, True)
    assert as_shown(tmp_path, guarded).status == 0
    assert "timeout_after_commit" in as_shown(tmp_path, failing).out


def test_an_attack_is_edited_and_saved_as_a_test_and_users_text_stays_text(browser, lab):
    with page_of(browser, lab) as page:
        assert MARKER not in page.content()
        before = lab.starts
        page.fill("#search", "onerror lost")
        page.click("#lists li:visible button:has-text('attacks/lost.yaml')")
        assert "costs money" in page.inner_text("#asking[open] p")
        press(page, "#no")
        assert lab.starts == before
        page.click("#lists li:visible button:has-text('attacks/lost.yaml')")
        page.check("#asking [type=checkbox]")
        press(page, "#yes")
        assert (verdicts(page), "# Kept comment" in page.input_value("#yaml")) == (["fail"], True)
        page.click(".step[data-step='1'] summary code")
        for place in ("#instruction", ".step[data-step='1']"):
            assert "<img src=x onerror=alert(1)> {{7*7}}" in page.inner_text(place)
        assert (page.locator("img").count(), "\u202e" in page.inner_text("#runs")) == (0, False)

        page.fill("#yaml", "task: two\nfaults:\n  - {kind: silent_dorp, tool: <b>lend}\n")
        assert "Line 3: " in page.inner_text("#checked.bad")
        assert "silent_dorp" in page.text_content("#lines .wrong:nth-child(3)")
        press(page, f"[aria-label='Break step {FIRST_LOAN - 1}']")
        press(page, "[data-kind=asks_status]")
        assert "asks_status" in page.input_value("#yaml")
        page.click("#restore")
        assert "silent_dorp" in page.input_value("#yaml")
        page.fill("#yaml", LOST.replace("after", "before"))
        page.press("#yaml", "Control+Enter")
        settled(page)
        assert (verdicts(page), page.locator("#lines .wrong").count()) == (["fail", "pass"], 0)
        page.fill("#yaml", LOST)
        press(page, "#run")
        answer(page, "#save-test")
        _, path = shlex.split(page.inner_text("#saved code"))
    call = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "mayday.plugin",
        "--disable-plugin-autoload",
        path,
    ]
    done = subprocess.run(call, cwd=lab.folder, capture_output=True, text=True)
    assert (done.returncode, "at_most_once" in done.stdout) == (1, True), done.stdout


def test_a_trace_is_broken_on_a_narrow_dark_screen(browser, lab):
    narrow = {"viewport": {"width": 390, "height": 844}, "color_scheme": "dark"}
    with page_of(browser, lab, **narrow) as page:

        def overflow(selector="html"):
            return page.locator(selector).evaluate("one => one.scrollWidth - one.clientWidth")

        assert overflow() == 0
        press(page, "#lists button:has-text('incident/recordings')")
        assert (verdicts(page), "suspect" in page.inner_text("#suspects")) == ([], True)
        answer(page, "[aria-label='Break step 2']")
        assert overflow("#picker") == 0
        answer(page, "[data-kind=timeout_after_commit]")
        assert (verdicts(page), overflow()) == (["fail"], 0)
        assert page.is_visible(".step[data-run='1'] .violations")
        assert not page.is_visible(".step[data-run='0'][data-step='2']")
        page.click("text=Old run")
        assert page.is_visible(".step[data-run='0'][data-step='2']")
