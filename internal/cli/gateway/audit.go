package gateway

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

func (p *program) auditCommand() *cli.Command {
	return onStore(&cli.Command{Name: "audit", Usage: "read the log of calls, which holds no query, body or result", Flags: []cli.Flag{
		&cli.StringFlag{Name: "subject", Usage: "only the calls of `SUBJECT`"},
		&cli.StringFlag{Name: "connection", Usage: "only the calls to `NAME`"},
		spanFlag("", "since", 0, "only the calls of the last `TIME`"),
		&cli.UintFlag{Name: "limit", Value: 1000, Usage: "the last `N` of them, or all for 0"},
	}}, p.audit)
}

func (p *program) audit(s *session) error {
	const most = 1 << 30
	query := store.AuditQuery{Subject: s.String("subject"), Connection: s.String("connection")}
	if s.IsSet("since") {
		query.Since = time.Now().Add(-s.span("since"))
	}
	lines, err := s.store.AuditLines(s.ctx, query, int(min(cmp.Or(s.Uint("limit"), most), most)))
	if err != nil {
		return err
	}
	return p.Succeed(map[string]any{"events": lines}, func(w io.Writer) {
		table(w, "The log is empty.", "TIME SUBJECT CONNECTION ACTION OUTCOME TARGET", lines, auditRow)
	})
}

func auditRow(line json.RawMessage) []string {
	var e struct {
		Timestamp                   time.Time
		Subject                     string `json:"principal_id"`
		Action                      string `json:"action_id"`
		Code                        string `json:"error_code"`
		Connection, Outcome, Target string
		Replayed                    bool
	}
	_ = json.Unmarshal(line, &e) // the gateway wrote it
	outcome := cmp.Or(e.Code, e.Outcome)
	if e.Replayed {
		outcome += " (replayed)"
	}
	return []string{local(e.Timestamp), e.Subject, e.Connection, e.Action[strings.IndexByte(e.Action, '#')+1:], outcome, e.Target}
}
