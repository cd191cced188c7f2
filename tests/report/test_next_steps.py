"""A finding's next step is worded once, and every output has those words."""

import html
import json
import re

from msgspec import convert

from mayday.report.campaign import campaign_report
from mayday.report.page.campaign import campaign_page
from mayday.report.records import CampaignRecord
from mayday.report.text import plain
from tests.report.conftest import command


def flat(text):
    return " ".join(text.split())


def test_the_same_fix_is_in_the_json_the_terminal_the_page_and_the_markdown(campaign):
    (lost,) = (one for one in campaign.data["findings"] if one["check"].startswith("duplicate"))
    (key,) = (line for line in lost["next_step"]["fix"] if "idempotency_key" in line)
    assert "create_reconciliation" in key
    written = (campaign.root / "summary.md").read_text()
    outputs = [
        command(campaign.root, "advice").out,
        json.dumps(command(campaign.root, "advice", "c1", "--json").data),
        command(campaign.root, "report", "--full").out,
        html.unescape(re.sub("</?code>", "", written)),
    ]
    assert [key in flat(output) for output in outputs] == [True] * len(outputs)
    page = campaign_page(convert(campaign.data, CampaignRecord))
    assert any(key in entry.next_step.fix for entry in page.findings)
    assert "The fix in your own code" in campaign.report.read_text()


def test_explain_and_the_advice_on_a_version_give_the_fix_with_no_model(campaign, copied):
    (lost,) = (one for one in campaign.data["findings"] if one["check"].startswith("duplicate"))
    explained = command(copied, "explain", lost["run"], "--workers", 1).out
    advised = command(copied, "advice", campaign.data["version"]).out
    assert "Where it calls create_reconciliation: pass as idempotency_key" in flat(explained)
    assert re.search("create_reconciliation.*: pass as idempotency_key", advised)


def test_a_record_from_before_next_steps_still_opens(campaign):
    new = ("next_step", "instances")
    old = [{k: v for k, v in one.items() if k not in new} for one in campaign.data["findings"]]
    record = convert({**campaign.data, "findings": old}, CampaignRecord)
    assert old[0]["name"] in plain(campaign_report(record, full=True))
    assert len(campaign_page(record).findings) == len(old)
