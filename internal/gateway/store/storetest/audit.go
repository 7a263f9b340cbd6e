package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// FillAudit adds n lines to the audit log of a store that has been opened before. They are spread evenly over the given time,
// which ends now. They are of the subjects agent0 to agent49, the connections api0 to api6 and the actions Things.Do0 to Things.Do198,
// in every combination, under the grants grant_SUBJECT_CONNECTION. One in 11 is a refusal, and of the others one in 31 a failure.
func FillAudit(t testing.TB, location string, n int, over time.Duration) {
	t.Helper()
	step := max(over.Microseconds()/int64(n), 1)
	// Each <name> is a column of the query.
	line := `{"timestamp":"2026-01-01T00:00:00Z","principal_id":"<subject>","principal_kind":"gateway-subject","package_digest":"sha256:` + strings.Repeat("0", 64) +
		`","action_id":"tests/things#<action>","binding_id":"tests/things#<action>@do","effect":"Stateless","arguments_hash":"sha256:` + strings.Repeat("1", 64) +
		`",<ending>,"connection":"<connection>","target":"GET /things/<i>","grant_id":"grant_<subject>_<connection>"}`
	Exec(t, location, fmt.Sprintf(`WITH RECURSIVE numbers (i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM numbers WHERE i + 1 < %d)
		INSERT INTO audit (written_at, subject, connection, line) SELECT %d + i * %d, subject, connection, '%s' FROM (
			SELECT i, 'agent' || (i %% 50) AS subject, 'api' || (i %% 7) AS connection, 'Things.Do' || (i %% 199) AS action, CASE
				WHEN i %% 11 = 0 THEN '"decision":"deny","outcome":"denied","error_type":null,"error_code":"policy_denied"'
				WHEN i %% 31 = 0 THEN '"decision":"allow","outcome":"error","error_type":"tangram_app.errors.HttpResponseError","error_code":"upstream_failed"'
				ELSE '"decision":"allow","outcome":"success","error_type":null' END AS ending FROM numbers) AS facts`,
		n, time.Now().UnixMicro()-int64(n)*step, step, strings.NewReplacer("<", "' || ", ">", " || '").Replace(line)))
}
