package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
)

const day = 24 * time.Hour

// A period is a stretch of time that ends now.
type period struct {
	Name, Label string
	length      time.Duration
}

var (
	periods = []period{
		{"hour", "The last hour", time.Hour}, {"day", "The last day", day}, {"week", "The last week", 7 * day},
		{"month", "The last 30 days", 30 * day}, {"all", "All that is kept", 0},
	}
	outcomes = []store.Outcome{store.Succeeded, store.Refused, store.Failed, store.Unknown, store.Decided}
)

func auditQuery(given url.Values) (q store.AuditQuery, err error) {
	q = store.AuditQuery{Subject: given.Get("subject"), Connection: given.Get("connection"), Action: given.Get("action"), Outcome: store.Outcome(given.Get("outcome"))}
	if q.Outcome != "" && !slices.Contains(outcomes, q.Outcome) {
		return q, invalid("outcome is ok, refused, failed, unknown or decision")
	}
	if i := slices.IndexFunc(periods, func(p period) bool { return p.Name == cmp.Or(given.Get("period"), "all") }); i < 0 {
		return q, invalid("period is hour, day, week, month or all")
	} else if periods[i].length > 0 {
		q.Since = time.Now().Add(-periods[i].length)
	}
	for name, into := range map[string]*time.Time{"since": &q.Since, "until": &q.Until} {
		if text := given.Get(name); text != "" && into.UnmarshalText([]byte(text)) != nil {
			return q, invalid("%s is a time such as 2026-01-31T09:00:00Z", name)
		}
	}
	if !q.Until.IsZero() && q.Until.Before(q.Since) {
		return q, invalid("until is before the start")
	}
	if text := given.Get("cursor"); text != "" {
		if q.Before, err = strconv.ParseInt(text, 10, 64); err != nil || q.Before < 1 {
			return q, invalid("the cursor is not one that a page gave")
		}
	}
	return q, nil
}

// limitOf reads how many items a request wants.
func limitOf(given url.Values, usual, most int) (int, error) {
	limit, err := strconv.Atoi(cmp.Or(given.Get("limit"), strconv.Itoa(usual)))
	if err != nil || limit < 1 || limit > most {
		return 0, invalid("limit is a number from 1 to %d", most)
	}
	return limit, nil
}

type entryPage struct {
	Entries    []store.Entry `json:"entries"`
	NextCursor string        `json:"nextCursor,omitempty"`
}

func (c *Console) entries(r *request, given url.Values) (p entryPage, _ error) {
	q, err := auditQuery(given)
	if err != nil {
		return p, err
	}
	limit, err := limitOf(given, 50, 1000)
	if err != nil {
		return p, err
	}
	if p.Entries, err = c.store.AuditPage(r.Context(), q, limit+1); len(p.Entries) > limit {
		p.Entries, p.NextCursor = p.Entries[:limit], strconv.FormatInt(p.Entries[limit-1].Number, 10)
	}
	return p, err
}

func (c *Console) listActivity(r *request) (any, error) { return c.entries(r, r.URL.Query()) }

type counts struct {
	store.Counts
	Buckets []store.Bucket `json:"buckets"`
}

func (c *Console) counts(r *request, given url.Values) (n counts, _ error) {
	const buckets = 48
	q, err := auditQuery(given)
	if err != nil {
		return n, err
	}
	q.Before = 0
	n.Buckets, err = c.store.CountAudit(r.Context(), q, buckets)
	for _, b := range n.Buckets {
		n.Calls, n.Refusals, n.Failures = n.Calls+b.Calls, n.Refusals+b.Refusals, n.Failures+b.Failures
	}
	return n, err
}

func (c *Console) countActivity(r *request) (any, error) { return c.counts(r, r.URL.Query()) }

// A bar is a bucket in a chart that is 100 high, with its failures at the foot and its refusals above them.
type bar struct {
	store.Bucket
	X                        int
	All, Unanswered, Failing float64 // heights, each of which includes the next
}

// Peak returns the calls of the fullest bucket.
func (n counts) Peak() int {
	return slices.MaxFunc(n.Buckets, func(a, b store.Bucket) int { return a.Calls - b.Calls }).Calls
}

// Bars returns those of the buckets that have a call.
func (n counts) Bars() (bars []bar) {
	peak := float64(n.Peak())
	height := func(calls int) float64 { return max(100*float64(calls)/peak, float64(min(calls, 1))) } // one call stays visible
	for i, b := range n.Buckets {
		if b.Calls > 0 {
			bars = append(bars, bar{b, 10*i + 1, height(b.Calls), height(b.Refusals + b.Failures), height(b.Failures)})
		}
	}
	return bars
}

type activity struct {
	entryPage
	Chart    counts
	Filter   url.Values
	Periods  []period
	Outcomes []store.Outcome
}

// Link returns a path with the filter, and one more parameter.
func (a activity) Link(path, name, value string) string {
	query := url.Values{name: {value}}
	for _, filter := range []string{"subject", "connection", "action", "outcome", "period", "since", "until"} {
		if given := a.Filter.Get(filter); given != "" {
			query.Set(filter, given)
		}
	}
	return path + "?" + query.Encode()
}

func (c *Console) activityPage(r *request) (_ any, err error) {
	a := activity{Filter: r.URL.Query(), Periods: periods, Outcomes: outcomes}
	if a.Filter.Get("period") == "" {
		a.Filter.Set("period", "day")
	}
	if a.entryPage, err = c.entries(r, a.Filter); err == nil {
		a.Chart, err = c.counts(r, a.Filter)
	}
	return a, err
}

func outcomeOf(e store.Entry) badge {
	tone := map[store.Outcome]string{store.Succeeded: "good", store.Refused: "warn", store.Failed: "bad"}[e.Outcome]
	return badge{cmp.Or(strings.ReplaceAll(e.Event, ".", " "), string(e.Outcome)), tone}
}
