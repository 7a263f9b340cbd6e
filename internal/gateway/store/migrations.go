package store

import (
	"context"
	"fmt"
	"strings"
)

// migrations are applied in order, each once. Add to the end, and never change one that has been released.
var migrations = []string{`
CREATE TABLE revision (number BIGINT NOT NULL);
INSERT INTO revision VALUES (1);

CREATE TABLE connections (
	name       TEXT PRIMARY KEY,
	id         TEXT NOT NULL,
	origin     TEXT NOT NULL,
	settings   {bytes} NOT NULL,
	last_event BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE graphs (connection_id TEXT PRIMARY KEY, graph {bytes} NOT NULL);
CREATE TABLE oauth_tokens (
	connection   TEXT PRIMARY KEY,
	sealed       {bytes},
	locked_until BIGINT NOT NULL
);

CREATE TABLE grants (
	id         TEXT PRIMARY KEY,
	subject    TEXT NOT NULL,
	connection TEXT NOT NULL,
	created_at BIGINT NOT NULL,
	revoked_at BIGINT NOT NULL DEFAULT 0,
	terms      {bytes} NOT NULL
);
CREATE UNIQUE INDEX live_grants ON grants (subject, connection) WHERE revoked_at = 0;
CREATE TABLE rates (grant_id TEXT PRIMARY KEY, full_at BIGINT NOT NULL);

CREATE TABLE approvals (
	id         TEXT PRIMARY KEY,
	digest     TEXT NOT NULL,
	subject    TEXT NOT NULL,
	connection TEXT NOT NULL,
	state      TEXT NOT NULL,
	created_at BIGINT NOT NULL,
	expires_at BIGINT NOT NULL,
	decided_at BIGINT NOT NULL DEFAULT 0,
	decided_by TEXT NOT NULL DEFAULT '',
	request    {bytes} NOT NULL
);
CREATE UNIQUE INDEX open_approvals ON approvals (subject, digest) WHERE state IN ('pending', 'approved');

CREATE TABLE keyed_calls (
	scoped_key TEXT PRIMARY KEY,
	origin     TEXT NOT NULL,
	digest     TEXT NOT NULL,
	replica    TEXT NOT NULL,
	created_at BIGINT NOT NULL,
	ends_by    BIGINT NOT NULL,
	sealed     {bytes}
);
CREATE TABLE replicas (id TEXT PRIMARY KEY, host TEXT NOT NULL, address TEXT NOT NULL, seen_at BIGINT NOT NULL);

CREATE TABLE events (
	connection  TEXT NOT NULL,
	number      BIGINT NOT NULL,
	delivery    TEXT NOT NULL,
	type        TEXT NOT NULL,
	received_at BIGINT NOT NULL,
	payload     {bytes} NOT NULL,
	PRIMARY KEY (connection, number),
	UNIQUE (connection, delivery)
);

CREATE TABLE audit (
	number     {serial},
	written_at BIGINT NOT NULL,
	subject    TEXT NOT NULL,
	connection TEXT NOT NULL,
	line       TEXT NOT NULL
);
`, `
CREATE TABLE former_graphs (
	origin      TEXT NOT NULL,
	digest      TEXT NOT NULL,
	replaced_at BIGINT NOT NULL,
	graph       {bytes} NOT NULL,
	PRIMARY KEY (origin, digest)
);
`, `
-- Granting, serving and refreshing a token each made the key file.
CREATE TABLE key_file (made BOOLEAN NOT NULL);
INSERT INTO key_file SELECT EXISTS (SELECT 1 FROM grants) OR EXISTS (SELECT 1 FROM events) OR EXISTS (SELECT 1 FROM oauth_tokens);
ALTER TABLE replicas ADD COLUMN newest_key TEXT NOT NULL DEFAULT '';

-- A delivery without a signed id was known by the digest of its body.
ALTER TABLE events ADD COLUMN is_repeat BOOLEAN NOT NULL DEFAULT FALSE;
CREATE TABLE event_bodies (connection TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (connection, digest));
INSERT INTO event_bodies SELECT connection, delivery FROM events;
`, `
CREATE TABLE accounts (
	connection   TEXT NOT NULL,
	subject      TEXT NOT NULL,
	place        TEXT NOT NULL,
	connected_at BIGINT NOT NULL,
	locked_until BIGINT NOT NULL,
	sealed       {bytes},
	PRIMARY KEY (connection, subject)
);
CREATE INDEX account_places ON accounts (place);
CREATE TABLE spent (id TEXT PRIMARY KEY, expires_at BIGINT NOT NULL);
`, planTables, `
CREATE TABLE sealed_commands (place TEXT PRIMARY KEY, sealed {bytes} NOT NULL);
`, `
ALTER TABLE approvals ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE approvals ADD COLUMN told BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE approvals SET told = TRUE WHERE state = 'denied';
CREATE INDEX untold_denials ON approvals (subject, digest) WHERE state = 'denied' AND NOT told;
CREATE TABLE allowances (
	id         TEXT PRIMARY KEY,
	digest     TEXT NOT NULL,
	grant_id   TEXT NOT NULL,
	expires_at BIGINT NOT NULL,
	allowance  {bytes} NOT NULL
);
CREATE INDEX allowance_digests ON allowances (digest);
CREATE TABLE spending (
	subject    TEXT NOT NULL,
	connection TEXT NOT NULL,
	counted    TEXT NOT NULL,
	period     TEXT NOT NULL,
	changed_at BIGINT NOT NULL,
	ledger     {bytes} NOT NULL,
	PRIMARY KEY (subject, connection, counted, period)
);
CREATE TABLE audit_blocks (first_line BIGINT PRIMARY KEY, block {bytes} NOT NULL);
`, deliveryTables}

// migrationLock is the key of PostgreSQL's advisory lock under which one process migrates at a time.
const migrationLock = 0x74616e6772616d

func (s *Store) migrate(ctx context.Context, steps []string) error {
	const current = "SELECT COALESCE(MAX(version), 0) FROM migrations"
	if version, err := one(ctx, s, scanValue[int], current); err == nil && version == len(steps) {
		return nil
	}
	types := strings.NewReplacer("{bytes}", "BLOB", "{serial}", "INTEGER PRIMARY KEY")
	if s.postgres {
		types = strings.NewReplacer("{bytes}", "BYTEA", "{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
	}
	return s.write(ctx, func(t *tx) error {
		if s.postgres {
			t.exec("SELECT pg_advisory_xact_lock($1)", migrationLock)
		}
		t.exec("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY, applied_at BIGINT NOT NULL)")
		var version int
		t.get(&version, current)
		if version > len(steps) {
			return fmt.Errorf("its tables are of version %d and this program knows %d; use a newer tangram-gateway", version, len(steps))
		}
		for ; version < len(steps); version++ {
			t.exec(types.Replace(steps[version]))
			t.exec("INSERT INTO migrations VALUES ($1, $2)", version+1, now())
		}
		return nil
	})
}
