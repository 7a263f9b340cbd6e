package probe

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A crawler makes each read after those that yield its ids.
type crawler struct {
	*sender
	reads   map[string]*read // by key
	ordered []*read
	visited int
	answers []*answer
}

// A read is an action that changes nothing, and what became of it.
type read struct {
	agent.Target
	visited   bool
	successes []*answer
	reason    string // why it was not checked, or not in full
}

func newCrawler(ctx context.Context, opts Options) (*crawler, error) {
	s, err := newSender(ctx, opts)
	if err != nil {
		return nil, err
	}
	c := &crawler{sender: s, reads: map[string]*read{}}
	for t := range s.access.Graph.Targets() {
		if t.Action.Effect == ir.Stateless || t.Action.LikelyRead || t.Binding.Method == http.MethodGet {
			r := &read{Target: agent.Target{Access: s.access, Target: t}}
			c.reads[t.Key()], c.ordered = r, append(c.ordered, r)
		}
	}
	return c, nil
}

func (c *crawler) crawl(ctx context.Context) *Report {
	ctx, cancel := context.WithTimeout(ctx, c.opts.MaxTime)
	defer cancel()
	report := &Report{Findings: []Finding{}, Checked: []string{}, Unchecked: []Unchecked{}}
	for _, r := range c.ordered {
		c.visit(ctx, r)
		if slices.ContainsFunc(r.successes, func(a *answer) bool { return a.unread == "" }) {
			report.Checked = append(report.Checked, r.Key())
		} else {
			report.Unchecked = append(report.Unchecked, Unchecked{r.Key(), r.Binding.Route(), r.reason})
		}
	}
	report.Requests, report.Incomplete = c.requests, c.stopped
	if len(report.Checked) == 0 {
		reason := commonestReason(report.Unchecked)
		if reason == describeFailure(http.StatusNotFound) {
			reason += "; check the path of --backend"
		}
		report.Incomplete = "no read could be checked: " + reason
	}
	return report
}

func commonestReason(unchecked []Unchecked) string {
	best, counts := "the source has none", map[string]int{}
	for _, u := range unchecked {
		counts[u.Reason]++
		if !strings.HasPrefix(u.Reason, noValue) && counts[u.Reason] > counts[best] { // that follows from the others
			best = u.Reason
		}
	}
	if counts[best] == 0 && len(unchecked) > 0 {
		return unchecked[0].Reason
	}
	return best
}

// isShutOut reports whether the answers only show a wrong credential or base URL.
func (c *crawler) isShutOut() bool {
	return !slices.ContainsFunc(c.answers, func(a *answer) bool { return a.status != http.StatusForbidden && a.status != http.StatusNotFound })
}

func (c *crawler) visit(ctx context.Context, r *read) {
	if r.visited {
		return
	}
	r.visited = true
	defer func() { c.visited++ }()
	if r.reason = c.refusal(r.Target); r.reason != "" {
		return
	}
	samples, missing := c.samplesFor(ctx, r)
	if len(samples) == 0 {
		r.reason = cmp.Or(c.stopped, fmt.Sprintf("%s %s: no answer had one, and the document has no example; add one, or use --pin", noValue, missing))
	}
	for _, s := range samples {
		if c.opts.Progress != nil {
			c.opts.Progress(c.visited, len(c.ordered), r.Key())
		}
		c.try(ctx, r, s)
	}
}

const noValue = "no value for"

// refusal says why t must not be called, or returns "".
func (c *crawler) refusal(t agent.Target) string {
	switch {
	case t.Action.Secrets == ir.MintsSecret:
		return "it makes a credential"
	case t.Action.LikelyRead && t.Action.Effect != ir.Stateless:
		return "it only looks like a read; accept such reads with --accept-likely-reads"
	case t.Action.Effect != ir.Stateless:
		return "it counts as a mutation; if it is none, say so with --effect"
	case t.Outside() != "":
		return t.Outside() + "; name it with --unpinned"
	case t.Decide() == ir.ConfirmationRequired:
		return "it needs confirmation; name it with --confirmed"
	case t.Decide() != ir.Allowed:
		return "the policy denies it"
	}
	host := hostOf(c.backend.BaseURL(t))
	if host != "" && !slices.ContainsFunc(c.opts.Servers, func(server string) bool { return hostOf(server) == host }) {
		return "it has a server of its own; name that with --server"
	}
	return ""
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return strings.ToLower(u.Host)
}

func (c *crawler) try(ctx context.Context, r *read, s sample) {
	a, reason := c.send(ctx, c.backend, r.Target, s)
	if a != nil {
		reason = c.excuse(r, a)
	}
	if reason != "" {
		r.reason = cmp.Or(r.reason, reason)
		return
	}
	c.answers = append(c.answers, a)
	if !a.succeeded() {
		r.reason = cmp.Or(r.reason, describeFailure(a.status))
		return
	}
	r.successes, r.reason = append(r.successes, a), cmp.Or(a.unread, r.reason)
	if !slices.ContainsFunc(r.successes, func(earlier *answer) bool { return earlier.paging != nil }) {
		a.paging = c.findPaging(ctx, r, a)
	}
}

func describeFailure(status int) string {
	reason := fmt.Sprintf("the server answered %d", status)
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return reason + "; check the credential"
	}
	return reason
}

// excuse says why an answer tells nothing about its operation, or returns "".
func (c *crawler) excuse(r *read, a *answer) string {
	hint := ""
	if c.opts.Connection.Hint != nil {
		hint = c.opts.Connection.Hint(r.Graph, r.Target.Target, a.status)
	}
	switch {
	case a.status == http.StatusUnauthorized && hint != "":
		return "the server answered 401; " + hint
	case a.throttled:
		return "the server limited the rate; lower --rate"
	case slices.Contains([]int{401, 407, 408, 502, 503, 504}, a.status):
		return describeFailure(a.status)
	case a.status/100 == 3:
		return "it redirects, and a probe follows no redirect"
	case a.guessed && !a.succeeded():
		return fmt.Sprintf("the server answered %d to values that the document suggests; use --pin", a.status)
	case a.failed:
		return "its answer says that the call failed"
	}
	return ""
}
