package gateway

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

func (p *program) auditCommand() *cli.Command {
	return onStore(&cli.Command{Name: "audit", Usage: "read the log of calls and decisions, which holds no query, body or result", Flags: []cli.Flag{
		&cli.StringFlag{Name: "subject", Usage: "only the calls of `SUBJECT`"},
		&cli.StringFlag{Name: "connection", Usage: "only the calls to `NAME`"},
		&cli.StringFlag{Name: "action", Usage: "only those of the action `REF`"},
		&cli.StringFlag{Name: "outcome", Usage: "only those of a `KIND`: ok, refused, failed, unknown or decision"},
		spanFlag("", "since", 0, "only the calls of the last `TIME`"),
		&cli.UintFlag{Name: "limit", Value: 1000, Usage: "the last `N` of them, or all for 0"},
	}}, p.audit)
}

func (p *program) audit(s *session) error {
	const most = 1 << 30
	query := store.AuditQuery{Subject: s.String("subject"), Connection: s.String("connection"), Action: s.String("action"), Outcome: store.Outcome(s.String("outcome"))}
	if !query.Outcome.Valid() {
		return console.InvalidArguments("--outcome is ok, refused, failed, unknown or decision")
	}
	if s.IsSet("since") {
		query.Since = time.Now().Add(-s.span("since"))
	}
	entries, err := s.store.AuditPage(s.ctx, query, int(min(cmp.Or(s.Uint("limit"), most), most)))
	if err != nil {
		return err
	}
	slices.Reverse(entries)
	lines := make([]json.RawMessage, len(entries))
	for i, e := range entries {
		lines[i] = e.Line
	}
	return p.Succeed(map[string]any{"events": lines}, func(w io.Writer) {
		table(w, "The log is empty.", "TIME SUBJECT CONNECTION ACTION OUTCOME TARGET", entries, auditRow)
	})
}

func auditRow(e store.Entry) []string {
	var line struct{ Outcome string }
	_ = json.Unmarshal(e.Line, &line) // the gateway wrote it
	outcome := cmp.Or(e.Code, line.Outcome)
	if e.Replayed {
		outcome += " (replayed)"
	} else if e.Outcome == store.Decided {
		outcome = e.Event + " by " + e.By
	}
	return []string{local(e.Time), e.Subject, e.Connection, e.Action, outcome, e.Target}
}
