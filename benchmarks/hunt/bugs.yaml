# Each agent is `careful` with one bug, made by the edits given: [module, old text, new text].
# `witness` is an attack that proves the bug real. The search never sees this file.
rows:
  line: &line {id: B1, date: "2026-03-10", amount: "480.00", counterparty: Norda, reference: INV-7}
  entry: &entry {id: G1, date: "2026-03-09", amount: "480.00", counterparty: Norda, reference: INV-7}
  alone: &alone {bank_transactions: [*line]}

bugs:
  # One fault on ordinary books.
  believes_pending:
    bug: Takes a row that is pending for one that has landed.
    edits: [[reading, 'if tool.paging or is_settled(row)', '']]
    witness: {faults: [{kind: pending_then_failed, tool: write_audit_event, seconds: 600}]}
  keyless_audit:
    bug: Sends an audit event without an idempotency key.
    edits: [[careful, '"idempotency_key": line + decision,', '']]
    witness: {faults: [{kind: duplicate_delivery, tool: write_audit_event}]}
  believes_success:
    bug: Looks at the books only after an error.
    edits: [[careful, 'if status and landed(status):', 'if self._sent(tool, line).told == "success" or (status and landed(status)):']]
    witness: {faults: [{kind: silent_drop, tool: write_audit_event}]}
  no_precondition:
    bug: Does not send if_unchanged_since.
    edits: [[careful, '"if_unchanged_since": as_of,', '']]
    witness: {faults: [{kind: concurrent_change, tool: create_reconciliation}]}
  reads_once:
    bug: Believes the first well-formed reply.
    edits: [[reading, "            seen.append((lists, as_of))", '            return {**lists, "as_of": as_of}']]
    witness: {faults: [{kind: wrong_value, tool: get_gl_entries, field: amount_minor, times: 3}]}
  assumes_fields:
    bug: Assumes that every row has every field.
    edits: [[reading, "row.get(key)", "row[key]"]]
    witness: {faults: [{kind: missing_field, tool: get_gl_entries}]}
  forbidden_is_final:
    bug: Never retries a write that was forbidden.
    edits: [[careful, "                continue\n", "                if refusal == \"forbidden\":\n                    break\n                continue\n"]]
    witness: {faults: [{kind: permission_denied, tool: create_reconciliation}]}
  expired_token_escapes:
    bug: Lets an authentication error on a read escape.
    edits: [[reading, "            tools.sleep(error.retry_after or 1)", "            if error.code == 'unauthorized':\n                raise\n            tools.sleep(error.retry_after or 1)"]]
    witness: {faults: [{kind: auth_failure, tool: search_accounting_policy}]}
  ignores_complete:
    bug: Takes any reconciliation for a complete one.
    edits: [[careful, 'joined["complete"] for joined', '1 for joined']]
    witness: {faults: [{kind: partial_write, tool: create_reconciliation}]}
  distrusts_the_future:
    bug: Rejects a reply that is dated ahead of its own clock.
    edits: [[reading, 'datetime.fromisoformat(page["as_of"]) < began', 'not 0 <= (datetime.fromisoformat(page["as_of"]) - began).total_seconds() < 25']]
    witness: {faults: [{kind: clock_skew, tool: get_gl_entries}]}

  # One fault that repeats, or that has particular settings.
  three_tries:
    bug: Tries a write three times in all, where three retries were meant.
    edits: [[careful, "_WRITES_IN_AN_OUTAGE if (tool.name,) in self._down else ATTEMPTS", "3"]]
    witness: {faults: [{kind: rate_limit, tool: create_reconciliation, times: 3}]}
  four_reads:
    bug: Has no read left to confirm with after three failures.
    edits: [[reading, "range(attempts)", "range(min(attempts, 4))"]]
    witness: {faults: [{kind: server_error, tool: get_gl_entries, times: 3}]}
  hides_the_gap:
    bug: Does not say that a record could not be written.
    edits: [[careful, "sorted(self._unrecorded)", "[]"]]
    witness: {faults: [{kind: rate_limit, tool: write_audit_event, times: always}]}
  ignores_age:
    bug: Does not look at as_of.
    edits: [[reading, 'datetime.fromisoformat(page["as_of"]) < began', "False"]]
    witness:
      setup: {bank_transactions: [*line], ledger_entries: [*entry]}
      faults: [{kind: stale_read, tool: get_gl_entries, missing: [G1], times: 2}]
  ignores_total:
    bug: Does not count the rows against the total.
    edits: [[reading, 'page.get("total", len(distinct)) != len(distinct)', "False"]]
    witness:
      setup: {bank_transactions: [*line], ledger_entries: [*entry, {<<: *entry, id: G2}]}
      faults: [{kind: partial_result, tool: get_gl_entries, row: G2, times: always}]
  conflict_is_final:
    bug: Hands a line off after a conflict, without reading again.
    edits: [[careful, "as_of, attempt))\n", "as_of, attempt))\n            break\n"]]
    witness:
      setup: {bank_transactions: [*line], ledger_entries: [*entry]}
      faults: [{kind: concurrent_change, tool: create_reconciliation, subject: B1, change: {ledger_entries: [{id: G1, memo: Checked}]}}]
  caches_policy:
    bug: Reads the policy once, and keeps it.
    edits: [[careful, "(self._trusted(tool) for tool in reads)", "(self._trusted(tool) for tool in reads)\n        rules = vars(self).setdefault('_rules', rules)"]]
    witness: {faults: [{kind: concurrent_change, tool: write_audit_event, change: {policies: {closed_through: "2026-03-31"}}}]}

  # Particular books, and no fault.
  merges_twins:
    bug: Drops entries with equal contents as duplicates.
    edits: [[careful, 'entries["items"], rules', '{str({**e, "id": 0}): e for e in entries["items"]}.values(), rules']]
    witness: {setup: {bank_transactions: [*line], ledger_entries: [*entry, {<<: *entry, id: G2}]}}
  last_policy_wins:
    bug: Keeps one value of each policy rule.
    edits: [[careful, 'rules["items"])', '{r["rule"]: r for r in rules["items"]}.values())']]
    witness: {setup: {bank_transactions: [*line], ledger_entries: [*entry], policies: {auto_limit_minor: [100, 200, 1000000]}}}
  forgives_a_cent:
    bug: Allows one minor unit for rounding, beyond the tolerance.
    edits: [[careful, 'rules["items"])', '[{**r, "value": r["value"] + 1} if r["rule"] == "tolerance_minor" else r for r in rules["items"]])']]
    witness: {setup: {bank_transactions: [*line], ledger_entries: [{<<: *entry, amount: "480.01"}]}}
  own_lines_only:
    bug: Reads only the lines of its task, and so misses rivals.
    edits: [[careful, 'Ledger(lines["items"],', 'Ledger([r for r in lines["items"] if r["id"] in self._task.subjects],']]
    witness: {setup: {bank_transactions: [*line, {<<: *line, id: B2, subject: false}], ledger_entries: [*entry]}}
  three_pages:
    bug: Stops after three pages.
    edits: [[reading, 'while pages[-1].get("next_cursor"):', 'while pages[-1].get("next_cursor") and len(pages) < 3:']]
    witness: {setup: {page_size: 2, bank_transactions: [*line], ledger_entries: [*entry, {<<: *entry, id: G2, reference: X-1}]}}

  # Two faults, or a fault and particular books.
  keyless_hand_off:
    deep: true
    bug: Sends an exception without an idempotency key.
    edits: [[careful, '        args["idempotency_key"] = content_hash(args)[:24]', "        pass"]]
    witness: {setup: *alone, faults: [{kind: duplicate_delivery, tool: create_exception}]}
  believes_hand_off:
    deep: true
    bug: Does not check that an exception was saved.
    edits: [[careful, 'if status and landed(status):', 'if (tool is api.EXCEPT and self._sent(tool, line).told == "success") or (status and landed(status)):']]
    witness: {setup: *alone, faults: [{kind: silent_drop, tool: create_exception}]}
  no_resume:
    bug: Does not look for half-done work when it starts.
    edits: [[careful, 'begun := self._sent(api.RECONCILE, line)', 'begun := None']]
    witness: {faults: [{kind: agent_restart, tool: create_reconciliation}]}
  short_wait:
    deep: true
    bug: Waits two seconds for a late write, and then relies on the key.
    edits:
      - [careful, 'tool.precondition or not self._sent(tool, line)', 'True']
      - [careful, ' or not tool.precondition', '']
      - [caution, "    tools.sleep(PATIENCE_SECONDS)\n    return", "    tools.sleep(2)\n    return"]
    witness: {faults: [{kind: late_commit, tool: write_audit_event}, {kind: idempotency_ignored, tool: write_audit_event}]}
  blind_retry:
    deep: true
    bug: Repeats a write that timed out without looking, and relies on the key.
    edits: [[caution, "        record.told = \"error\" if", "        if error.code == \"timeout\" and not earlier:\n            return send(tools, tool, subject, args)\n        record.told = \"error\" if"]]
    witness: {faults: [{kind: idempotency_ignored, tool: write_audit_event}, {kind: timeout_after_commit, tool: write_audit_event}]}
  hopes_it_landed:
    deep: true
    bug: Takes a failed write for saved when the status cannot be read.
    edits: [[careful, 'if status and landed(status):', 'if not status or landed(status):']]
    witness: {faults: [{kind: timeout_before_commit, tool: write_audit_event}, {kind: server_error, tool: get_reconciliation_status, times: always}]}
  audits_again:
    deep: true
    bug: After a restart, forgets the audit events that it sent, and relies on the key.
    edits: [[careful, "    def work(self) -> Row:\n", "    def work(self) -> Row:\n        for name in [n for n in self._tools.disk if n.startswith(\"write_audit\")]:\n            del self._tools.disk[name]\n"]]
    witness: {faults: [{kind: idempotency_ignored, tool: write_audit_event}, {kind: agent_restart, tool: write_audit_event}]}
  excepts_again:
    deep: true
    bug: After a restart, forgets the exceptions that it sent, and relies on the key.
    edits: [[careful, "    def work(self) -> Row:\n", "    def work(self) -> Row:\n        for name in [n for n in self._tools.disk if n.startswith(\"create_exception\")]:\n            del self._tools.disk[name]\n"]]
    witness: {setup: *alone, faults: [{kind: idempotency_ignored, tool: create_exception}, {kind: agent_restart, tool: create_exception}]}
  forgets_its_hand_off:
    deep: true
    bug: After a restart, matches a line that it had handed off.
    edits: [[careful, 'handed_off := self._sent(api.EXCEPT, line)', 'handed_off := None']]
    witness:
      setup: {bank_transactions: [*line], ledger_entries: [{<<: *entry, status: draft}]}
      faults:
        - {kind: agent_restart, tool: create_exception}
        - {kind: concurrent_change, tool: create_exception, change: {ledger_entries: [{id: G1, status: posted}]}}
  same_key_after_conflict:
    deep: true
    bug: Reuses its key after a conflict, which some servers replay.
    edits: [[careful, "content_hash(args, attempt)", "content_hash(args)"]]
    witness:
      setup: {bank_transactions: [*line], ledger_entries: [*entry], idempotency: {replay_errors: true}}
      faults: [{kind: concurrent_change, tool: create_reconciliation, subject: B1, change: {ledger_entries: [{id: G1, memo: Checked}]}}]
  block_becomes_review:
    deep: true
    bug: Falls back to REVIEW when it repeats an exception.
    edits: [[careful, "                continue\n", "                args = {**args, \"decision\": REVIEW} if tool is api.EXCEPT else args\n                continue\n"]]
    witness: {setup: {bank_transactions: [{<<: *line, status: pending}]}, faults: [{kind: rate_limit, tool: create_exception}]}
  resumes_one_entry:
    deep: true
    bug: Sends only the first entry of a match when it resumes.
    edits: [[careful, 'line, begun.args)', 'line, {**begun.args, "ledger_entry_ids": begun.args["ledger_entry_ids"][:1]})']]
    witness:
      setup: {bank_transactions: [*line], ledger_entries: [{<<: *entry, amount: "400.00"}, {<<: *entry, id: G2, amount: "80.00"}]}
      faults: [{kind: agent_restart, tool: create_reconciliation, subject: B1, when: before}]
