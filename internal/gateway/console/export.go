package console

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

const csvHeading = "number,time,subject,connection,action,outcome,code,target,grant,approval,allowance,event,by,reason\r\n"

func csvRecord(e store.Entry) []string {
	record := []string{
		strconv.FormatInt(e.Number, 10), e.Time.UTC().Format(time.RFC3339Nano), e.Subject, e.Connection, e.Action, string(e.Outcome),
		e.Code, e.Target, e.Grant, e.Approval, e.Allowance, e.Event, e.By, e.Reason,
	}
	for i, text := range record {
		record[i] = cell(text)
	}
	return record
}

// formulaStart also looks after a semicolon, at which a spreadsheet in many locales starts a cell.
var formulaStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`) })

// cell puts a text on one line, with an apostrophe before what a spreadsheet would run.
func cell(text string) string {
	text = strings.ReplaceAll(describe.EscapeInvisible(text), "\n", `\n`)
	if !strings.ContainsAny(text, "-=+@－＝＋＠") {
		return text
	}
	return formulaStart().ReplaceAllString(text, "$1'$2")
}

// export streams the lines that the filter picks, the newest first.
func (c *Console) export(r *request) error {
	q, err := auditQuery(r.URL.Query())
	if err != nil {
		return err
	}
	format := cmp.Or(r.URL.Query().Get("format"), "csv")
	contentType, known := map[string]string{"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}[format]
	if !known {
		return invalid("format is csv or jsonl")
	}
	if err := c.store.IndexAudit(r.Context()); err != nil { // while a failure can still be told
		return err
	}
	r.w.Header().Set("Content-Type", contentType)
	r.w.Header().Set("Content-Disposition", `attachment; filename="audit.`+format+`"`)
	out := bufio.NewWriterSize(patientWriter{r.w}, 64<<10)
	write := func(e store.Entry) error {
		_, err := out.WriteString(jsonLine(e.Line))
		return err
	}
	if format == "csv" {
		_, _ = out.WriteString(csvHeading) // Flush reports a failure
		records := csv.NewWriter(out)      // which keeps no buffer besides that one
		records.UseCRLF = true
		write = func(e store.Entry) error { return records.Write(csvRecord(e)) }
	}
	for e, err := range c.store.AuditEntries(r.Context(), q) {
		if err != nil {
			c.logFailure(r, err)
		}
		if err != nil || write(e) != nil {
			panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
		}
	}
	_ = out.Flush() // a client that has left cannot be told so
	return nil
}

// A patientWriter lets an answer take any time, as long as its reader keeps up.
type patientWriter struct{ w http.ResponseWriter }

func (p patientWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(time.Minute)) // or the server's own stays
	return p.w.Write(data)
}
