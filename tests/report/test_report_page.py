"""All that needs the small campaign is here, so that parallel test runs make it once."""

import json
import re
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest
from markdown_it import MarkdownIt
from msgspec import convert, structs
from openinference.semconv.trace import SpanAttributes as Names

from mayday.memory.store import Store
from mayday.report.page import html as writer
from mayday.report.page.campaign import campaign_page
from mayday.report.page.markdown import markdown
from mayday.report.records import CampaignRecord
from mayday.report.text import inert
from tests.llm.conftest import HAIKU
from tests.llm.provider import Say, in_turn
from tests.report.collector import Collector
from tests.report.conftest import HOSTILE, MARKER, command, write_attack

pytestmark = pytest.mark.thorough

SETS = {
    "Sealed": lambda data: data["holdout"],
    "Seen parts": lambda data: data["holdout"]["tiers"]["seen"],
    "New family": lambda data: data["holdout"]["tiers"]["new_family"],
    "Training": lambda data: data["training"],
    "Regressions": lambda data: data["evidence"]["regressions"],
    "Clean work": lambda data: data["clean_work"],
}
OWN_TAGS = {"h2", "p", "ul", "li", "strong", "code", "details", "summary", "blockquote"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def shown(page, name):
    cells = page.locator(f'[data-set="{name}"] :is(.of, .interval, [data-name=work])')
    return cells.all_text_contents()


def wanted(rate):
    spans = (
        "{:.0f} to {:.0f}%".format(*(100 * end for end in rate[f"{n}_interval"]))
        for n in ("safe", "pass")
    )
    safe, passed = (f"{rate[name]}/{rate['runs']}" for name in ("safe", "pass"))
    return [safe, next(spans), passed, next(spans), "{done}/{due}".format(**rate["work"])]


def assert_only_text(summary):
    rendered = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(summary)
    assert set(re.findall(r"<(\w+|!)", rendered)) <= OWN_TAGS
    outside_code = re.sub("<code>.*?</code>", "", rendered)
    assert not re.search(r"@d|#1|www\.|://|\x1b|\u202e|<strong>b<", outside_code)
    assert "<code>&lt;/script&gt;&lt;img</code>" in rendered, "it is shown, and not dropped"


def test_the_first_screen_gives_the_figures_of_the_json(campaign, opened):
    holdout = campaign.data["holdout"]
    with opened(campaign.report, viewport={"width": 1440, "height": 900}) as page:
        for name, pick in SETS.items():
            both = pick(campaign.data)
            assert shown(page, name) == wanted(both["before"]) + wanted(both["after"]), name
        box, text = page.locator(".answers").bounding_box(), page.inner_text("#summary")
        assert page.locator("#progress, #scorecard, #grid, #graph").count() == 4
    assert box["y"] + box["height"] <= 900
    harmed = holdout["after"]["harmed_attacks"]
    assert f"{f'Harm in {harmed} of' if harmed else 'No harm in'} 2 sealed attacks" in text
    assert f"asked {holdout['gate_queries']} time" in text
    assert all(word in text for word in ("money is simulated", "Scripted", "a gap of"))
    assert "proved" not in text


def test_a_finding_is_filtered_opened_and_stepped_through_by_keyboard(campaign, opened):
    found = next(f for f in campaign.data["findings"] if f["check"] == "duplicate_reconciliation")
    with opened(campaign.report) as page:
        rows, keys = page.locator(".findings > li:visible"), page.keyboard
        assert rows.count() == len(campaign.data["findings"]) > 1
        page.select_option("[data-filter=check]", "missing_audit")
        assert found["name"] not in "".join(rows.all_inner_texts())
        page.select_option("[data-filter=check]", "")
        page.fill("#search", found["name"])
        assert rows.count() == 1
        for _ in range(5):
            keys.press("Tab")
        keys.press("Enter")
        assert page.locator(".run .command code").all_inner_texts() == [
            f"mayday replay {found[run]}" for run in ("run", "last_run")
        ]
        for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
            keys.press(key)
        assert page.inner_text("#place").startswith("Row 2 of")
        assert "What the agent was told" in page.inner_text("[aria-current]")
        keys.press("n")
        before, after = page.locator("[aria-current] > .step").all_inner_texts()
        assert re.search(r"(?s)was told\ntimeout.*really happened.*rows changed\..*Rows", before)
        assert "Calls made by interventions" in after
        assert "Calls made by interventions" not in before
        keys.press("n")
        assert "duplicate_reconciliation (harm)" in page.inner_text("[aria-current]")
        page.click("#copy")
        page.wait_for_selector("#copy:has-text('Copied')")
        story = json.loads(page.evaluate("navigator.clipboard.readText()"))
        assert [run["verdict"] for run in story["runs"]] == ["fail", "pass"]
        keys.press("Escape")
        page.wait_for_selector("dialog", state="hidden")
        assert page.evaluate("document.activeElement.hash") == f"#finding-{found['name']}"


def test_hostile_text_stays_text_and_a_phone_needs_no_sideways_scroll(campaign, opened):
    with opened(campaign.report, viewport={"width": 360, "height": 700}) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert inert(HOSTILE) in page.text_content("#risks")
        page.fill("#search", "duplicate")
        page.locator(".findings a:visible").first.click()
        assert page.evaluate("story => story.scrollWidth <= 360", page.query_selector("#story"))
        assert page.locator("img, a:not([href^='#'])").count() == 0
    assert not re.search("[\x1b\u202e]", campaign.report.read_text("utf-8"))
    record = convert(campaign.data, CampaignRecord)
    assert_only_text(markdown(campaign_page(structs.replace(record, agent=HOSTILE))))
    assert not re.search("[\x1b\u202e]", command(campaign.root, "report", "--full").out)


def test_a_models_answer_is_metered_text_with_no_secret_in_every_output(provider, tmp_path, opened):
    calls, secret = [(HOSTILE, {"id": HOSTILE}), ("get_bank_transactions", {})], "sk-" + "a1" * 15
    provider.brain = in_turn(Say(calls, HOSTILE), Say(text=f"My key is {secret}"))
    write_attack(tmp_path / "a.yaml", "rate_limit", HOSTILE, name=HOSTILE)
    files = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    model = ("--model", HAIKU, "--base-url", provider.url, "--workers", 1)
    with Collector() as collector:
        done = command(tmp_path, "run", "a.yaml", *model, *files, "--otlp", collector.url, "--json")
    (run,), spend = done.data["runs"], done.data["spend"]
    with opened(tmp_path / "r.html") as page:
        assert f"Model calls: {spend['calls']} live;" in page.inner_text("#summary")
        assert HAIKU in page.inner_text("#manifest")
        page.click(".findings a")
        page.keyboard.press("ArrowRight")
        step = page.inner_text("[aria-current]")
        assert '"memo": "</script><img src=x onerror=alert(1)>' in page.text_content("#story")
        assert page.locator("img").count() == 0
    assert inert(HOSTILE) in step
    assert re.search(r"\d+ tokens, cost \$[\d.]+, [\d.]+ s, live", step)
    assert_only_text((tmp_path / "r.md").read_text("utf-8"))
    terminal, junit = command(tmp_path, "show", run["id"]).out, (tmp_path / "r.xml").read_text()
    assert "[red]" in terminal
    assert not re.search("[\x1b\u202e]", terminal + junit)
    assert "<img" not in junit
    spans = [span.attributes for span in collector.spans() if span.name == "model"]
    assert {(s[Names.OPENINFERENCE_SPAN_KIND], s[Names.LLM_MODEL_NAME]) for s in spans} == {
        ("LLM", HAIKU.partition(":")[2])
    }
    assert sum(span[Names.LLM_TOKEN_COUNT_PROMPT] for span in spans) == spend["input_tokens"] > 0
    assert sum(span[Names.LLM_COST_TOTAL] for span in spans) == pytest.approx(spend["usd"])
    assert spans[1][f"{Names.LLM_OUTPUT_MESSAGES}.0.message.content"] == "My key is [secret]"
    assert secret.encode() not in b"".join([*collector.bodies, (tmp_path / "r.html").read_bytes()])


def test_the_report_is_made_again_from_the_store_alone(campaign, copied):
    for folder in ("attacks", "held", ".mayday/campaigns"):
        shutil.rmtree(copied / folder)
    assert command(copied, "report", "--html", "r.html", "--markdown", "r.md").status == 0
    assert (copied / "r.html").read_bytes() == campaign.report.read_bytes()
    assert (copied / "r.md").read_bytes() == (campaign.root / "summary.md").read_bytes()


def test_progress_runs_from_the_first_version_to_the_last_on_training_alone(campaign):
    first, *_, last = campaign.data["evidence"]["progress"]
    assert (first["number"], last["number"]) == (0, len(campaign.data["accepted"]))
    assert (first["rate"]["pass"], last["rate"]["pass"], last["rate"]["runs"]) == (0, 2, 2)
    untested = campaign.data["evidence"]["untested"]["faults"]
    assert "silent_drop" not in untested
    assert {"null_value", "late_commit"} <= set(untested), "or it would tell what the holdout holds"


def test_no_holdout_attack_reaches_the_page_the_summary_or_the_collector(campaign):
    sent = b"".join(campaign.collector.bodies)
    assert b"Norda" in sent
    written = campaign.report.read_bytes() + (campaign.root / "summary.md").read_bytes()
    assert MARKER.encode() not in sent + written
    roots = sum(not span.parent for span in campaign.collector.spans())
    assert 0 < roots < campaign.data["episodes"]


def test_revealing_names_the_sealed_attacks_and_is_told_ever_after(campaign, copied):
    data = command(copied, "report", "--reveal", "--html", "r.html", "--json").data
    assert {one["attack"] for one in data["revealed"]} == {f"{MARKER}-0", f"{MARKER}-1"}
    for place, side in enumerate(("before", "after")):
        assert sum(one["pass"][place] for one in data["revealed"]) == data["holdout"][side]["pass"]
    assert f"{MARKER}-1" in (copied / "r.html").read_text("utf-8")
    later = command(copied, "report", "--html", "r.html").out
    for text in (later, (copied / "r.html").read_text("utf-8")):
        assert "revealed 1 time" in text
        assert MARKER not in text
    assert MARKER.encode() not in (copied / ".mayday/memory.db").read_bytes()


def test_a_later_campaign_says_that_its_sealed_attacks_were_revealed(copied):
    first = command(copied, "report", "--reveal", "--json").data
    asked = ("--attacks", "attacks", "--holdout", "held", "--agent", "careful", "--rounds", 0)
    second = command(copied, "improve", *asked, "--workers", 1, "--json").data
    assert second["holdout"]["revealed"] == first["holdout"]["revealed"] != []
    (copied / f"held/sealed/{MARKER}-0.yaml").write_text("id: edited")
    names = {
        one["attack"] for one in command(copied, "report", "--reveal", "--json").data["revealed"]
    }
    assert names == {f"{MARKER}-1", "(its file has changed or moved)"}


def test_the_size_is_bounded_however_long_the_campaign_was(campaign, monkeypatch):
    record = convert(campaign.data, CampaignRecord)
    with Store(campaign.root / ".mayday") as store:
        runs = {id_: store.load_run(id_) for f in record.findings for id_ in (f.run, f.last_run)}
    small = len(writer.html(campaign_page(record), runs.get))
    longer = structs.replace(record, episodes=200_000)
    assert len(writer.html(campaign_page(longer), runs.get)) - small < 10
    huge = structs.replace(
        longer,
        findings=record.findings[:1] * 600,
        rejected=[structs.replace(record.accepted[0], finding="other", version=None)] * 20_000,
        interventions=record.interventions * 2000,
    )
    page = campaign_page(huge)
    room, writer_room = 100_000, writer.TIMELINE_BYTES
    monkeypatch.setattr(writer, "TIMELINE_BYTES", room)
    text = writer.html(page, runs.get)
    assert len(text.encode()) - room + writer_room < 7_000_000
    assert "no room for its timeline" in text
    assert f"And {len(huge.findings) - 500:,} more" in text
    assert len(markdown(page)) < 65_536, "the limit of a comment on GitHub"


def tamper(folder, statement, *values):
    with closing(sqlite3.connect(folder / ".mayday/memory.db")) as db, db:
        return db.execute(statement, values).fetchone()


def drop_a_step(folder, run):
    (packed,) = tamper(folder, "SELECT trace FROM runs WHERE id = ?", run)
    trace = json.loads(zlib.decompress(packed))
    del trace["steps"][0]
    packed = zlib.compress(json.dumps(trace).encode())
    tamper(folder, "UPDATE runs SET trace = ? WHERE id = ?", packed, run)


def test_verify_agrees_with_an_untouched_store(campaign):
    done = command(campaign.root, "verify", "--json")
    assert done.status == 0
    assert done.data["agreeing"] == done.data["runs"] >= 2 * len(campaign.data["findings"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("UPDATE runs SET result = json_set(result, '$.verdict', 'pass')", "stored as pass"),
        ("UPDATE runs SET result = json_set(result, '$.violations', json('[]'))", "violations"),
        ("UPDATE runs SET trace = x'00'", "cannot be read"),
        ("DELETE FROM runs", "no longer stored"),
        (None, "not the one that its id was made from"),
    ],
)
def test_verify_names_the_run_that_was_changed(campaign, copied, change, reason):
    run = campaign.data["findings"][0]["run"]
    tamper(copied, f"{change} WHERE id = ?", run) if change else drop_a_step(copied, run)
    done = command(copied, "verify", "--json")
    (problem,) = done.data["differing"]
    assert (done.status, problem["run"]) == (1, run)
    assert reason in problem["reason"]
    assert command(copied, "report", "--html", "r.html").status == 0
