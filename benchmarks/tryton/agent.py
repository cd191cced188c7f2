"""Enters a bank statement's lines in Tryton. It is SCRIPTED, and its HTTP library retries."""

import os

import urllib3

BANK = [  # number, date, amount, the account's code, text
    ("0001", "2026-03-02", "1250.00", "4.1.2", "Consulting"),
    ("0002", "2026-03-05", "-100.00", "5.1.3", "Hosting"),
    ("0003", "2026-03-31", "-12.50", "6.1.2", "Bank fee"),
]
retries = urllib3.Retry(3, allowed_methods=None, status_forcelist=[429, 500, 502, 503])
key = {"Authorization": "Bearer key-of-a-throwaway-sandbox"}
pool = urllib3.PoolManager(retries=retries, headers=key)


def tryton(method, target, body=None):
    reply = pool.request(method, f"{os.environ['MAYDAY_HTTP_URL']}/{target}", json=body)
    if reply.status != 200:
        raise SystemExit(f"Tryton answered {reply.status}: {reply.data.decode()}")
    return reply.json()


(statement,) = tryton("GET", "account.statement")
accounts = {row["code"]: row["id"] for row in tryton("GET", "account.account?f=code")}
entered = tryton("GET", "account.statement.line?f=statement&f=number&f=amount")
for number, date, amount, code, text in BANK:
    if not any((row["statement"], row["number"]) == (statement["id"], number) for row in entered):
        line = {"statement": statement["id"], "number": number, "date": date, "amount": amount}
        line |= {"account": accounts[code], "description": text}
        tryton("POST", "account.statement.line", line)
