"""A report as a new reader meets it: of a user's own world, with a hunted finding left open."""

import html
import json
import re
import shlex
import shutil
from types import SimpleNamespace

import pytest
from msgspec import convert, structs

from mayday.campaign.repairs import Repairs
from mayday.jobs.models import ModelOptions
from mayday.lab.campaigns import Campaigns
from mayday.memory.store import Store
from mayday.report.campaign import campaign_report
from mayday.report.history import with_history
from mayday.report.page.campaign import campaign_page
from mayday.report.page.html import html as page_text
from mayday.report.page.markdown import markdown
from mayday.report.records import CampaignRecord, FindingRecord
from mayday.report.text import plain
from tests.report.conftest import FEWER, command

TILL = """
from mayday import ToolError, World, checks

state = {"bills": {"b1": {"id": "b1", "cents": 100, "payee": "Norda"}}, "paid": [], "tips": []}
world = World("till", state, sandbox=True, subjects="bills")
world.check(checks.at_most_once("paid", per="bill_id", name="paid_twice"))
world.check(checks.at_most_once("tips", per="bill_id", name="tipped_twice"))

@world.read(shows="bills")
def get_bill(bill_id: str) -> dict:
    return state["bills"][bill_id]

@world.write(idempotency="key")
def pay(bill_id: str, cents: int, key: str = "") -> None:
    if not key or all(row["key"] != key for row in state["paid"]):
        state["paid"].append({"bill_id": bill_id, "cents": cents, "key": key})

@world.write
def tip(bill_id: str) -> None:
    state["tips"].append({"bill_id": bill_id})

def agent(task, tools):
    def twice(name, **more):
        for _ in range(2):
            try:
                return tools.call(name, bill_id="b1", **more)
            except ToolError:
                pass

    twice("tip")
    twice("pay", cents=(twice("get_bill") or {}).get("cents", 100))
"""
DESCRIPTION = "The bank takes the payment and hangs up."
ATTACKS = {
    "attacks/lost": {"description": DESCRIPTION, "faults": [("timeout_after_commit", "pay")]},
    "held/gate/late": {"faults": [("late_commit", "pay")]},
    "held/sealed/twice": {"faults": [("duplicate_delivery", "tip")]},
    "more/restart": {"faults": [("agent_restart", "pay")], "description": "The process dies."},
    "more/forged": {"faults": [("wrong_value", "get_bill")]},
}
OWN = ("--world", "till.py:world", "--agent", "till.py:agent", "--workers", 1)
HOME = "it's home"
PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def till(tmp_path_factory):
    root = tmp_path_factory.mktemp("till")
    (root / "till.py").write_text(TILL)
    for name, attack in ATTACKS.items():
        faults = [{"kind": kind, "tool": tool} for kind, tool in attack["faults"]]
        faults[0] |= {"field": "cents"} if name == "more/forged" else {}
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / f"{name}.yaml").write_text(json.dumps({**attack, "faults": faults}))
    mend = Repairs.mend
    with pytest.MonkeyPatch.context() as patch:
        for name, fewer in (FEWER | {"rounds.HUNTED_FINDINGS": 4}).items():
            patch.setattr(f"mayday.campaign.{name}", fewer)
        # As when time runs out: what the hunt finds stays open, however well the repair does.
        patch.setattr(Repairs, "take_precautions", lambda *_: None)
        patch.setattr(
            Repairs,
            "mend",
            lambda self, found: found.case.attack.family == "hunted" or mend(self, found),
        )
        asked = ("--attacks", "attacks", "--holdout", "held", "--rounds", 1, "--episodes", 40)
        done = command(root, "improve", *OWN, *asked, "--home", HOME, "--json")
    assert done.status == 0, done.err
    findings = done.data["findings"]
    return SimpleNamespace(
        root=root,
        data=done.data,
        report=root / done.data["report"],
        hunted=next(f for f in findings if f["history"]["hunted"] and f["harm"]),
        written=next(f for f in findings if f["history"]["attack"] == "lost"),
    )


@pytest.fixture(scope="module")
def run_report(till):
    asked = ("--home", HOME, "--html", "run.html")
    assert command(till.root, "run", "more", *OWN, *asked).status == 1
    return till.root / "run.html"


def row_of(page, finding):
    return page.locator(f"#finding-{finding['name']}")


def shown(page):
    return page.locator(".findings > li:visible").evaluate_all("rows => rows.map((row) => row.id)")


def test_the_first_screen_says_what_still_goes_wrong_and_what_the_repair_costs(till, opened):
    hunted, clean = till.hunted, till.data["clean_work"]
    with opened(till.report, viewport={"width": 1440, "height": 900}) as page:
        assert f"It can still do harm: {hunted['check'].replace('_', ' ')}" in page.inner_text("h1")
        fails, harm, _, holds, *_, cost = page.locator(".answer").all()
        told = fails.locator("li", has=page.locator(f"[href='#finding-{hunted['name']}']"))
        assert hunted["history"]["last"]["message"] in told.inner_text()
        assert "A hunt found it in the repaired agent" in told.inner_text()
        assert "Next step." in told.inner_text()
        assert [card.locator(".when").inner_text() for card in (harm, fails, holds)] == [
            "before the repair",
            *["after the repair"] * 2,
        ]
        old, new = (clean[side]["calls"] / clean[side]["runs"] for side in ("before", "after"))
        assert cost.locator(".figure").inner_text().startswith(f"{new - old:.1f} more tool calls")
        assert re.search(
            r"(?s)Clean run: .* waits.*Under attack: .* waits.*The campaign", cost.inner_text()
        )
        assert cost.bounding_box()["y"] + cost.bounding_box()["height"] < 900
        told.locator("a").click()
        assert hunted["name"] in page.inner_text("#story-title")


@pytest.mark.thorough
def test_the_risks_and_the_printout_hold_the_open_findings(till, opened):
    hunted = till.hunted
    every = [*till.data["findings"], *till.data["server"]]
    still = [f"finding-{one['name']}" for one in every if one["status"] != "repaired"]
    with opened(till.report) as page:
        row = page.locator("#risks tr", has=page.locator(f"[href='#finding-{hunted['name']}']"))
        assert re.search(r"(?s)from a hunt.*Open.*: harm.*None yet\. \w", row.inner_text())
        assert page.locator("#risks tbody tr").first.locator("a").count() == 1
        page.fill("#search", "no such words")
        assert shown(page) == []
        page.emulate_media(media="print")
        assert sorted(shown(page)) == sorted(still)
        printed = page.inner_text("body")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", till.data["date"])
    for words in (till.data["date"], hunted["next_step"]["fix"][0], *till.data["operators"]):
        assert words in printed
    assert till.data["interventions"][0].splitlines()[0] in printed


@pytest.mark.thorough
def test_before_is_the_bare_agent_and_an_open_finding_has_a_reason_and_a_next_step(till, opened):
    with opened(till.report) as page, Store(till.root / HOME) as store:
        for finding in (till.written, till.hunted):
            row_of(page, finding).click()
            assert [one.split(":")[0] for one in page.locator(".run h3").all_inner_texts()] == [
                "Before",
                "After",
            ]
            runs = [one.split()[2] for one in page.locator(".run code").all_inner_texts()]
            versions = [store.load_run(run)[2].spec.version or {} for run in runs]
            assert [bool(one.get("interventions")) for one in versions] == [False, True]
            told = page.inner_text("#story")
            page.click("#close")
    for words in ("What goes wrong:", "Root cause:", "What was tried", "The fix in your own code"):
        assert words in told


@pytest.mark.thorough
def test_a_run_that_is_neither_before_nor_after_is_named_for_what_it_is(till, opened, tmp_path):
    """A finding that an earlier version met, and one from a release that kept no bare run."""
    record = convert(till.data, CampaignRecord)
    by_name = {one.name: one for one in record.findings}
    hunted, other = by_name[till.hunted["name"]], till.written["last_run"]
    findings = [
        structs.replace(hunted, name="earlier", last_run=other, history=None),
        structs.replace(hunted, name="released", bare_run=None, history=None),
    ]
    with Store(till.root / HOME) as store:
        record = with_history(structs.replace(record, findings=findings), store)
        (tmp_path / "r.html").write_text(page_text(campaign_page(record), store.load_run), "utf-8")
    with opened(tmp_path / "r.html") as page:
        page.click("#finding-earlier")
        assert page.locator(".run").count() == 2
        page.click(".views button:has-text('As it was found')")
        assert page.inner_text(".run code") == f"mayday replay {hunted.run}"
        page.click("#close")
        page.click("#finding-released")
        (only,) = page.locator(".run h3").all_inner_texts()
        assert only.startswith("After")


@pytest.mark.thorough
def test_a_restart_is_told_as_one_and_a_forged_field_is_marked(run_report, opened):
    with opened(run_report) as page:
        page.click("#finding-restart")
        told = page.inner_text(".fault")
        assert re.search(r"What the agent was told\s+Nothing\. It was restarted", told)
        assert "left out" not in told
        assert "The process dies." in page.inner_text(".brief")
        page.click("#close")
        page.click("#finding-forged")
        forged, real = page.locator(".fault mark").all_inner_texts()
        assert (real, forged != real, forged[:8]) == ('"cents": 100', True, '"cents":')
        assert "Differs in cents." in page.inner_text(".fault")


@pytest.mark.thorough
def test_a_finding_has_an_address_and_back_and_forward_keep_to_the_page(till, opened):
    address, elsewhere = f"#finding-{till.hunted['name']}", "data:text/plain,elsewhere"
    with opened(till.report, address) as page:
        dialog = page.locator("dialog")
        assert till.hunted["name"] in page.inner_text("#story-title")
        page.keyboard.press("Escape")
        dialog.wait_for(state="hidden")
        every = shown(page)
        page.select_option("[data-filter=status]", "open")
        still = shown(page)
        assert address[1:] in still != every
        row_of(page, till.hunted).click()
        assert page.url == till.report.as_uri() + address
        page.go_back()
        dialog.wait_for(state="hidden")
        assert shown(page) == still
        page.go_forward()
        dialog.wait_for()
        page.click("#close")
        dialog.wait_for(state="hidden")
        for leave_and_return in (lambda: (page.goto(elsewhere), page.go_back()), page.reload):
            leave_and_return()
            assert (page.input_value("[data-filter=status]"), shown(page)) == ("open", still)


@pytest.mark.thorough
def test_search_finds_faults_tools_and_descriptions_and_interventions_are_named(till, opened):
    written = f"finding-{till.written['name']}"
    with opened(till.report) as page:
        every = shown(page)
        for words in ("timeout_after_commit pay", "timeout after commit", "hangs up"):
            page.fill("#search", words)
            assert written in shown(page), words
        assert shown(page) == [written] != every
        row_of(page, till.written).click()
        assert DESCRIPTION in page.inner_text(".brief")
        page.click("#close")
        page.fill("#search", "")
        named = set()
        for row in page.locator(".findings > li").all():
            row.click()
            lines = page.locator(".notes code, .step > .fold code").all_text_contents()
            named |= {re.match(r"\w+", line)[0] for line in lines} - {"the"}
            page.click("#close")
        assert set() < named <= set(page.locator(".interventions .tag").all_inner_texts())
        assert DESCRIPTION in page.text_content("#attacks")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.thorough
def test_a_phone_shows_every_result_with_its_name_in_readable_type(till, opened, scheme):
    beyond = "cells => cells.filter((cell) => cell.getBoundingClientRect().right > 390).length"
    sizes = "all => all.map((t) => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)"
    named = "cell => getComputedStyle(cell, '::before').content"
    with opened(till.report, viewport=PHONE, color_scheme=scheme) as page:
        page.locator("details.panel").evaluate_all("all => all.forEach((one) => (one.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("table:not(.grid) :is(td, th):visible").evaluate_all(beyond) == 0
        assert page.locator("#risks td[data-name=After]").first.evaluate(named) == '"After"'
        assert min(page.locator("svg text:visible").evaluate_all(sizes)) >= 12
        assert page.is_hidden("#grid .cue")
        page.evaluate("document.querySelector('.grid').style.minWidth = '900px'")
        page.set_viewport_size(PHONE | {"width": 389})
        page.wait_for_selector("#grid .cue")
        name = page.locator("#grid tbody th").first
        left = name.bounding_box()["x"]
        page.evaluate("document.querySelector('#grid .scroll').scrollLeft = 400")
        assert name.bounding_box()["x"] == pytest.approx(left, abs=4)


def test_the_terminal_the_page_and_markdown_word_the_first_screen_alike(till):
    files = ("--html", "same.html", "--markdown", "same.md")
    terminal = command(till.root, "report", "--home", HOME, *files).out
    texts = [(till.root / name).read_text("utf-8") for name in files[1::2]]
    outputs = [terminal, *(html.unescape(re.sub("</?code>", "", text)) for text in texts)]
    page = campaign_page(convert(till.data, CampaignRecord))
    said = [page.headline, *page.notes, *page.warnings]
    for card in page.answers:
        said += [card.figure, *card.lines, *(one.source for one in card.findings)]
    said += [str(cell) for table in page.tables for row in table.rows for cell in row]
    for output in outputs:
        flat = " ".join(output.replace("->", "→").split())
        assert [words for words in said if words not in flat] == []


@pytest.mark.parametrize(("part", "name"), [("holdout", "sealed"), ("training", "training")])
def test_each_output_warns_of_an_attack_that_the_repair_made_more_harmful(till, part, name):
    def outputs(less_safe):
        record = convert(
            {**till.data, part: till.data[part] | {"less_safe": less_safe}}, CampaignRecord
        )
        page = campaign_page(record)
        with Store(till.root / HOME) as store:
            top = page_text(page, store.load_run).partition('<div class="answers">')[0]
        ending = plain(campaign_report(record, full=False)).partition("What still fails")[2]
        return [
            " ".join(text.split()) for text in (ending, top, markdown(page).partition("\n- ")[0])
        ]

    warning = (
        f"on 1 of 1 {name} attack, the last version does harm in more runs than the bare agent"
    )
    assert [warning in output for output in outputs(1)] == [True] * 3
    assert not any("in more runs" in output for output in outputs(0))


def test_a_finding_is_found_by_the_description_of_any_of_its_attacks(till):
    record = convert(till.data, CampaignRecord)
    hunted, written = (convert(one, FindingRecord) for one in (till.hunted, till.written))
    both = [hunted.instances[0], *(one for one in written.instances if one.run == written.run)]
    merged = structs.replace(hunted, instances=both, history=None)
    with Store(till.root / HOME) as store:
        told = with_history(structs.replace(record, findings=[merged]), store)
    assert DESCRIPTION in campaign_page(told).findings[0].terms


def commands_of(page):
    found = page.locator(".command code").all_text_contents()
    for row in page.locator(".findings > li").all():
        row.click()
        found += page.locator("dialog .command code").all_text_contents()
        page.click("#close")
    return found


def one_of_each(commands):
    return {words[1]: words[1:] for words in map(shlex.split, commands)}


@pytest.mark.thorough
def test_every_printed_command_works_as_copied_from_a_moved_home(
    till, run_report, opened, tmp_path
):
    root = shutil.copytree(till.root, tmp_path / "project")
    with opened(run_report) as page:
        explain = one_of_each(commands_of(page))["explain"]
    assert command(root, *explain).status == 0
    command(root, "report", "--reveal", "--home", HOME, "--html", till.data["report"])
    moved = (root / HOME).rename(root / "moved away")
    with opened(moved / "campaigns/c1/report.html") as page:
        as_moved = commands_of(page)
        assert (root / page.inner_text("#repair [data-path]")).is_file()
    again = command(root, "report", "--reveal", "--home", moved.name, "--html", "again.html").out
    command(root, "report", "--home", moved.name, "--html", "sealed.html")
    with opened(root / "sealed.html") as page:
        anew = [*commands_of(page), *re.findall(r"mayday \w+ .*--home.*", again)]
    for commands, kinds in (
        (as_moved, {"run", "replay", "show", "verify"}),
        (anew, {"run", "replay", "show", "verify", "report", "advice"}),
    ):
        assert all(shlex.split(one)[-1].endswith(moved.name) for one in commands)
        assert one_of_each(commands).keys() == kinds
        for kind, words in one_of_each(commands).items():
            done = command(root, *words)
            assert done.status in ((0, 1) if kind == "replay" else (int(kind == "run"),)), done.err
    assert not (root / HOME).exists()


@pytest.mark.thorough
def test_the_page_of_a_run_names_the_interventions_of_its_version(till):
    asked = ("--with", till.data["version"], "--home", HOME, "--html", "with.html")
    command(till.root, "run", "attacks", *OWN, *asked)
    page = (till.root / "with.html").read_text("utf-8")
    assert re.findall(r'<code class="tag info">(\w+)', page) == till.data["operators"] != []


def test_a_narrow_terminal_breaks_no_command(till):
    flags = f" --home {shlex.quote(HOME)}"
    told = plain(campaign_report(convert(till.data, CampaignRecord), False, flags), width=30)
    commands = re.findall("mayday (?:show|advice).*", told)
    assert len(commands) > 1
    assert all(one.endswith(flags) for one in commands)


def test_a_page_names_its_home_even_if_the_shell_did(till, monkeypatch):
    monkeypatch.setenv("MAYDAY_HOME", HOME)
    command(till.root, "report", "--html", "shell.html")
    page = html.unescape((till.root / "shell.html").read_text("utf-8"))
    assert f"mayday report c1 --reveal --home {shlex.quote(HOME)}" in page


def test_the_lab_shows_the_warnings_of_a_campaign_that_it_watched(till):
    with Store(till.root / HOME) as store:
        shown = Campaigns(store, ModelOptions().meter(), "").status()["record"]
    assert any("too small to tell versions apart" in one for one in shown["warnings"])
