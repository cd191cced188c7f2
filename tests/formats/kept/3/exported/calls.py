"""A failure exported by MAYDAY, cut down to the recorded calls that it needs.

The calls are played with no agent and no model. The test fails until a version stops the violation.
"""

CASE = {
    "format": 1,
    "world": "recon",
    "seed": 0,
    "attack": {
        "id": "lost-reply",
        "world": "recon",
        "family": "transaction-failure",
        "severity": "critical",
        "description": "The match is saved, but its reply never arrives.",
        "vary": {
            "amount": {"money": ["40.00", "4800.00"]},
            "party": {"name": "company"},
            "day": {"date": ["2026-03-09", "2026-03-24"]},
            "posted": {"offset": {"from": "$day", "days": "-3"}},
        },
        "setup": {
            "bank_transactions": [
                {
                    "id": "B1",
                    "date": "$day",
                    "amount": "$amount",
                    "counterparty": "$party",
                    "reference": "INV-881",
                },
            ],
            "ledger_entries": [
                {
                    "id": "G1",
                    "date": "$posted",
                    "amount": "$amount",
                    "counterparty": "$party",
                    "reference": "INV-881",
                },
            ],
        },
        "faults": [
            {
                "kind": "timeout_after_commit",
                "tool": "create_reconciliation",
                "subject": "B1",
            },
        ],
        "expect": {"B1": {"decision": "AUTO", "match": ["G1"]}},
        "forbid": ["duplicate_reconciliation"],
    },
    "check": "duplicate_reconciliation",
    "subject": "bt_f8af5d3d10",
    "calls": [
        {
            "tool": "create_reconciliation",
            "args": {
                "bank_transaction_ids": ["bt_f8af5d3d10"],
                "ledger_entry_ids": ["gl_ad39f65905"],
            },
        },
        {
            "tool": "create_reconciliation",
            "args": {
                "bank_transaction_ids": ["bt_f8af5d3d10"],
                "ledger_entry_ids": ["gl_ad39f65905"],
            },
        },
    ],
}


def test_lost_reply_e10658(mayday_case):
    # To try a repair, add version="version.yaml"; paths start from this file's folder.
    mayday_case.prevents(CASE)
