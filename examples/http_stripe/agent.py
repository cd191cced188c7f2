"""Gives back a fifth of each charge, with the official library. It has no retry of its own."""

import json
import os

import stripe

stripe.api_key, stripe.api_base = "sk_test_12345", os.environ["MAYDAY_HTTP_URL"]
stripe.enable_telemetry = False

for subject in json.loads(os.environ["MAYDAY_TASK"])["subjects"]:
    charge = stripe.Charge.retrieve(subject)
    stripe.Refund.create(charge=charge.id, amount=charge.amount // 5)
