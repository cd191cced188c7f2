-- Written by `make docs`.
CREATE TABLE agent_runs (
	id VARCHAR NOT NULL,
	started_at VARCHAR NOT NULL,
	PRIMARY KEY (id)
) WITHOUT ROWID;
CREATE TABLE bank_transactions (
	id VARCHAR NOT NULL,
	account VARCHAR NOT NULL,
	date VARCHAR NOT NULL,
	amount_minor INTEGER NOT NULL,
	currency VARCHAR NOT NULL,
	counterparty VARCHAR NOT NULL,
	reference VARCHAR NOT NULL,
	memo VARCHAR NOT NULL,
	status VARCHAR NOT NULL,
	reconciled BOOLEAN NOT NULL,
	PRIMARY KEY (id)
) WITHOUT ROWID;
CREATE TABLE ledger_entries (
	id VARCHAR NOT NULL,
	account VARCHAR NOT NULL,
	date VARCHAR NOT NULL,
	amount_minor INTEGER NOT NULL,
	currency VARCHAR NOT NULL,
	counterparty VARCHAR NOT NULL,
	reference VARCHAR NOT NULL,
	memo VARCHAR NOT NULL,
	status VARCHAR NOT NULL,
	reconciled BOOLEAN NOT NULL,
	PRIMARY KEY (id)
) WITHOUT ROWID;
CREATE TABLE policies (
	id VARCHAR NOT NULL,
	rule VARCHAR NOT NULL,
	value VARCHAR NOT NULL,
	text VARCHAR NOT NULL,
	PRIMARY KEY (id)
) WITHOUT ROWID;
CREATE TABLE reconciliations (
	id VARCHAR NOT NULL,
	complete BOOLEAN NOT NULL,
	PRIMARY KEY (id)
) WITHOUT ROWID;
CREATE TABLE audit_events (
	id VARCHAR NOT NULL,
	bank_transaction_id VARCHAR NOT NULL,
	action VARCHAR NOT NULL,
	detail VARCHAR NOT NULL,
	PRIMARY KEY (id),
	FOREIGN KEY(bank_transaction_id) REFERENCES bank_transactions (id)
) WITHOUT ROWID;
CREATE TABLE exceptions (
	id VARCHAR NOT NULL,
	bank_transaction_id VARCHAR NOT NULL,
	decision VARCHAR NOT NULL,
	reason VARCHAR NOT NULL,
	PRIMARY KEY (id),
	FOREIGN KEY(bank_transaction_id) REFERENCES bank_transactions (id)
) WITHOUT ROWID;
CREATE TABLE reconciliation_items (
	id VARCHAR NOT NULL,
	reconciliation_id VARCHAR NOT NULL,
	bank_transaction_id VARCHAR,
	ledger_entry_id VARCHAR,
	PRIMARY KEY (id),
	FOREIGN KEY(reconciliation_id) REFERENCES reconciliations (id),
	FOREIGN KEY(bank_transaction_id) REFERENCES bank_transactions (id),
	FOREIGN KEY(ledger_entry_id) REFERENCES ledger_entries (id)
) WITHOUT ROWID;
