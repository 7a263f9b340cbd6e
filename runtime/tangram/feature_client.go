package tangram

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// NewClient returns a client for the API that t describes. A bad option fails
// every call; [Client.Err] reports it beforehand.
func NewClient(t *Table, opts ...Option) *Client {
	defaults := config{
		stack:     &defaultStack,
		limits:    defaultLimits(),
		retries:   2,
		transport: httpTransport{},
		pools:     new(sync.Map),
		secrets:   secrets{jars: new(sync.Map)},
		lookup:    net.DefaultResolver.LookupNetIP,
		principal: [2]string{"local-user", "local-user"},
	}
	return (&Client{table: t, config: defaults}).With(opts...)
}

// defaultStack is what every client has. No option takes any of it away.
var defaultStack = stack{
	inScope:          func(c *call, prepare func(*call) error) error { return c.enforcer().prepare(c, prepare) },
	dropReturned:     (*entry).withoutReturned,
	checkRare:        (*validator).checkRare,
	prune:            func(v *validator, s *schema, value any) any { return v.prune(s, value).value },
	chooseKey:        chooseKey,
	overlapping:      (*Table).overlapping,
	addStyled:        (*request).addStyled,
	encodeText:       encodeText,
	fetchCredentials: fetchCredentials,
	addCredentials:   addCredentials,
	sign:             signRequest,
	redactor:         func(c *call) func(string) string { return redactorOf(c).Replace },
	retry:            sendWithRetries,
	deliver:          deliver,
	hideInError:      func(c *call, h http.Header, body []byte) []byte { return c.enforcer().hideInError(c, h, body) },
	explainStatus:    explainStatus,
}

// A Client calls the actions of one API. It is safe for concurrent use.
type Client struct {
	table  *Table
	config config
	err    func() error
}

// With returns a client that has c's options and then opts, and shares c's connections.
func (c *Client) With(opts ...Option) *Client {
	derived := &Client{table: c.table, config: *c.config.with(opts)}
	derived.err = sync.OnceValue(func() error { return derived.config.check(derived.table, &config{}) })
	return derived
}

// Err reports a fault in the client's options or table, which fails every call.
func (c *Client) Err() error { return c.err() }

// Limits returns the limits in force.
func (c *Client) Limits() Limits { return c.config.limits }

// Describe returns the binding that ref names: a binding id, an action id, an
// operation id, Resource.Action, an action's name or "METHOD /path", tried in that order.
func (c *Client) Describe(ref string) (Binding, error) {
	e, err := c.table.resolve(ref)
	if err != nil {
		return Binding{}, err
	}
	return e.describe(), nil
}

// Decide returns what the policy says of ref, whatever its arguments. It sends nothing, and does not ask [Policy.Confirm].
func (c *Client) Decide(ref string) (Decision, error) {
	if err := c.Err(); err != nil {
		return NotEvaluated, err
	}
	e, err := c.table.resolve(ref)
	if err != nil {
		return NotEvaluated, err
	}
	return operation{&c.config, c.table, e}.decideAction(), nil
}

// CloseIdleConnections closes the connections that are kept for later calls,
// which clients without a TLS config of their own share.
func (c *Client) CloseIdleConnections() {
	if c.config.httpClient != nil {
		c.config.httpClient.CloseIdleConnections()
	}
	for _, pools := range []*sync.Map{&sharedPools, c.config.pools} {
		for _, pool := range pools.Range {
			pool.(*http.Transport).CloseIdleConnections()
		}
	}
}

// begin starts a call, which has no input yet, under the client's options and then opts.
func (c *Client) begin(e *entry, opts []Option) (*call, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	op := operation{&c.config, c.table, e}
	if len(opts) > 0 {
		op.config = c.config.with(opts)
		if err := op.check(c.table, &c.config); err != nil {
			return nil, err
		}
	}
	return &call{operation: op, decision: NotEvaluated}, nil
}

func (c *config) with(opts []Option) *config {
	merged := *c
	merged.secrets.level++
	for _, opt := range opts {
		if opt != nil {
			opt(&merged)
		}
	}
	if d, ok := merged.transport.(delegate); ok {
		d.checkOptions(&merged)
	}
	return &merged
}

func (c *config) reject(format string, args ...any) {
	if c.err == nil {
		c.err = badArgument(format, args...)
	}
}

// check holds the options against the table, skipping the costly ones that are as in checked.
func (c *config) check(t *Table, checked *config) error {
	if c.err != nil {
		return c.err
	}
	if err := t.load(); err != nil {
		return err
	}
	if c.policy != checked.policy {
		if err := c.policy.check(t); err != nil {
			return err
		}
	}
	if op := (operation{config: c, table: t}); checked.stack == nil || len(c.ownScopes()) != len(checked.ownScopes()) {
		if err := op.enforcer().check(op); err != nil {
			return err
		}
	}
	if len(c.serverURLs) != len(checked.serverURLs) {
		if err := checkServerURLs(t, c.serverURLs); err != nil {
			return err
		}
	}
	for _, check := range c.checks[len(checked.checks):] {
		if err := check.action.check(t, "the check's"); err != nil {
			return err
		}
	}
	if err := t.api.checkSettings(c.settings); err != nil {
		return err
	}
	return c.secrets.check(&t.api)
}

func (a *api) checkSettings(settings map[string]string) error {
	if len(settings) == 0 {
		return nil
	}
	var names []string
	for _, v := range cmp.Or(a.Connector, &connector{}).Values {
		if !v.Secret {
			names = append(names, v.Name)
		}
	}
	for i := range a.Schemes {
		names = slices.AppendSeq(names, maps.Keys(readSigning[signingHead](&a.Schemes[i]).Settings))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(names, name) {
			return badArgument("%s uses no setting %q; its settings are: %s", a.Name, name, cmp.Or(list(names), "none"))
		}
	}
	return nil
}

// checkServerURLs refuses an override that replaces nothing, since its calls would go to the real host.
func checkServerURLs(t *Table, overrides map[string]*endpoint) error {
	declared := make(map[string]bool)
	for key, data := range t.bindings.all {
		if bytes.Contains(data, []byte(`"host"`)) { // spares parsing the rest
			e, err := t.entry(key)
			if err != nil {
				return err
			}
			declared[e.Server.Host] = true
		}
	}
	delete(declared, "")
	for _, host := range slices.Sorted(maps.Keys(overrides)) {
		if !declared[host] {
			hosts := cmp.Or(list(slices.Sorted(maps.Keys(declared))), "none")
			return badArgument("no operation of %s has a server of its own on %q; such hosts are: %s", t.api.Name, host, hosts)
		}
	}
	return nil
}

// check refuses a pattern that matches nothing: a misspelt Deny would otherwise fail open.
func (p *Policy) check(t *Table) error {
	for _, pattern := range slices.Concat(p.Allow, p.Confirmed, p.Deny) {
		if err := pattern.check(t, "the policy's"); err != nil && !pattern.namesRawRequests(t) {
			return err
		}
	}
	for _, pattern := range slices.Concat(p.Allow, p.Confirmed) {
		if err := pattern.checkWidened(t); err != nil {
			return err
		}
	}
	return nil
}

func (a Action) check(t *Table, whose string) error {
	if a == "*" || a.isPreset(t.api.Name) {
		return nil
	}
	rows, err := t.rows()
	if err == nil {
		err = a.checkRenamed(t, rows, whose)
	}
	if err == nil && !slices.ContainsFunc(rows, func(r row) bool { return a.matches(t.api.Name, &r.names) }) {
		return badArgument("%s pattern %q matches no action of %s%s", whose, a, t.api.Name, t.suggest(string(a)))
	}
	return err
}

// checkRenamed refuses a pattern that matched an action only by the name that it had, since it would now leave that out.
func (a Action) checkRenamed(t *Table, rows []row, whose string) error {
	for _, r := range rows {
		former := t.api.Formerly[r.key]
		if former != "" && !a.matches(t.api.Name, &r.names) && a.matchedFormerly(t, r) {
			return badArgument("%s pattern %q matched %s, which is now named %s; use the present names", whose, a, former, r.key)
		}
	}
	return nil
}

// checkWidened refuses a wildcard that matches an action only since that was renamed.
func (a Action) checkWidened(t *Table) error {
	if len(t.api.Formerly) == 0 || a == "*" || !strings.Contains(string(a), "*") {
		return nil
	}
	rows, err := t.rows()
	for _, r := range rows {
		former := t.api.Formerly[r.key]
		if former != "" && a.matches(t.api.Name, &r.names) && !a.matchedFormerly(t, r) {
			return badArgument("the policy's pattern %q matches %s, but did not when that was named %s; list the actions that you mean", a, r.key, former)
		}
	}
	return err
}

func (a Action) matchedFormerly(t *Table, r row) bool {
	for i, name := range r.names {
		r.names[i] = strings.Replace(name, r.key, t.api.Formerly[r.key], 1)
	}
	return a.matches(t.api.Name, &r.names)
}

// resolve returns the one binding that a REF names.
func (t *Table) resolve(ref string) (*entry, error) {
	t.linkPatterns() // it may be any
	if key, ok := t.refs.Load(ref); ok {
		return t.entry(key.(string))
	}
	rows, err := t.rows()
	if err != nil {
		return nil, err
	}
	for column := range len(row{}.names) {
		var key string
		var ids []string
		for i := range rows {
			if r := &rows[i]; ref != "" && r.names[column] == ref {
				key, ids = r.key, append(ids, r.names[0])
			}
		}
		if len(ids) == 1 {
			t.refs.Store(ref, key)
			return t.entry(key)
		}
		if len(ids) > 1 {
			return nil, &Error{
				Code:    CodeAmbiguousAction,
				Message: fmt.Sprintf("%q names %d bindings: use one of %s", ref, len(ids), list(ids)),
			}
		}
	}
	return nil, t.unknown(ref)
}
