package tangram

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// An Action names actions. It is a generated constant, or a pattern over
// Resource.Action, an action id, a binding id, an operation id or "METHOD /path",
// after an optional "name:" of the API. It is case-sensitive and * is its only wildcard.
type Action string

// A Policy says which calls may be sent. The zero value allows reads only.
type Policy struct {
	Allow     []Action // mutations that may be sent
	Confirmed []Action // actions that need no further confirmation; this never allows
	Deny      []Action // beats Allow, and covers reads too
	// Confirm is asked about each allowed call that needs confirmation and is not in Confirmed.
	Confirm func(context.Context, Call) (bool, error)
	// Decide takes the place of the three lists, for a program that keeps its own grants. It is
	// asked about the called binding, and about any other that the request could reach.
	Decide func(Binding) Decision
}

// AllowAll returns the policy that allows and confirms everything.
func AllowAll() Policy { return Permit("*") }

// Permit returns the policy that allows and confirms the given actions, besides reads.
func Permit(actions ...Action) Policy {
	return Policy{Allow: slices.Clone(actions), Confirmed: slices.Clone(actions)}
}

// A Decision is what a policy says of a call.
type Decision string

// The decisions.
const (
	Allowed              Decision = "allow"
	Denied               Decision = "deny"
	ConfirmationRequired Decision = "confirmation_required"
	NotEvaluated         Decision = "not_evaluated"
)

// A grant is what a policy's lists say of one binding.
type grant struct {
	Allow     bool `json:"allow"`
	Confirmed bool `json:"confirmed"`
	Deny      bool `json:"deny"`
	ask       bool // it needs confirmation, whatever the table says
}

func (p *Policy) grant(e *entry) grant {
	if p == nil {
		return e.Policy
	}
	if p.Decide != nil {
		d := p.Decide(e.describe())
		return grant{Allow: true, Confirmed: d == Allowed, Deny: d != Allowed && d != ConfirmationRequired, ask: true}
	}
	listed := func(patterns []Action) bool {
		return slices.ContainsFunc(patterns, func(a Action) bool { return a.matches(e.source, &e.names) })
	}
	return grant{Allow: listed(p.Allow), Confirmed: listed(p.Confirmed), Deny: listed(p.Deny)}
}

func (g grant) decide(e *entry) Decision {
	switch {
	case g.Deny, e.Effect != Stateless && !g.Allow:
		return Denied
	case (g.ask || e.NeedsConfirmation || e.Effect == Irreversible) && !g.Confirmed:
		return ConfirmationRequired
	}
	return Allowed
}

// check refuses a pattern that matches nothing: a misspelt Deny would otherwise fail open.
func (p *Policy) check(t *Table) error {
	for _, pattern := range slices.Concat(p.Allow, p.Confirmed, p.Deny) {
		if err := pattern.check(t, "the policy's"); err != nil && !pattern.namesRawRequests(t) {
			return err
		}
	}
	return nil
}

func (a Action) check(t *Table, whose string) error {
	if a == "*" {
		return nil
	}
	rows, err := t.rows()
	if err == nil && !slices.ContainsFunc(rows, func(r row) bool { return a.matches(t.api.Name, &r.names) }) {
		return badArgument("%s pattern %q matches no action of %s%s", whose, a, t.api.Name, t.suggest(string(a)))
	}
	return err
}

// Matches reports whether a names b.
func (a Action) Matches(b Binding) bool { return a.matches(b.source, &b.names) }

func (a Action) matches(source string, names *[6]string) bool {
	pattern := string(a)
	prefix, rest, found := strings.Cut(pattern, ":")
	qualified := found && prefix == source
	for column, name := range names {
		if column != bareNameColumn && name != "" && (glob(pattern, name) || qualified && glob(rest, name)) {
			return true
		}
	}
	return false
}

func glob(pattern, name string) bool {
	literal, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return name == literal
	}
	name, ok := strings.CutPrefix(name, literal)
	for ok {
		if literal, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}

// decideCall returns the strictest decision, and whose it is, of the call's binding and any whose path its arguments spell.
func (x *exchange) decideCall() (Decision, *entry, error) {
	decision, decisive := x.grant(x.entry).decide(x.entry), x.entry
	if decision == Denied {
		return decision, decisive, nil
	}
	others, err := x.spelled()
	if err != nil {
		return NotEvaluated, nil, err
	}
	for _, other := range others {
		if its := x.grant(other).decide(other); its == Denied {
			return its, other, nil
		} else if its != Allowed && decision == Allowed {
			decision, decisive = its, other
		}
	}
	return decision, decisive, nil
}

func (x *exchange) authorize(ctx context.Context) error {
	decision, decisive, err := x.decideCall()
	if x.decision = decision; err != nil || decision == Allowed {
		return err
	}
	permit, subject := fmt.Sprintf("tangram.WithPolicy(tangram.Permit(%q))", decisive.Action), "it"
	if decisive != x.entry {
		subject = fmt.Sprintf("its arguments spell the path of %s, which", decisive.Action)
	}
	switch {
	case decision == Denied && decisive != x.entry:
		return x.refuse(CodePolicyDenied, subject+" the policy does not allow", "", ErrOtherAction)
	case x.grant(x.entry).Deny:
		return x.refuse(CodePolicyDenied, "the policy denies it", "to call it, set a policy whose Deny does not match it", nil)
	case decision == Denied:
		reason := fmt.Sprintf("it is %s and the policy does not allow it", x.entry.Effect)
		if x.entry.LikelyRead {
			reason += " (it looks like a read: see tangram-gen's --accept-likely-reads)"
		}
		return x.refuse(CodePolicyDenied, reason, "permit it with "+permit, nil)
	case x.policy == nil || x.policy.Confirm == nil:
		return x.refuse(CodeConfirmationRequired, subject+" needs confirmation", "set Policy.Confirm, or confirm it beforehand with "+permit, nil)
	}
	return x.confirm(ctx)
}

func (x *exchange) confirm(ctx context.Context) error {
	approved, err := x.policy.Confirm(ctx, x.call())
	if err != nil {
		return x.refuse(CodeConfirmationRequired, "it needs confirmation, and asking failed: "+x.redact(err.Error()), "", err)
	}
	if !approved {
		x.decision = Denied
		return x.refuse(CodePolicyDenied, "confirmation was declined", "", nil)
	}
	x.decision = Allowed
	return nil
}

func (x *exchange) refuse(code, reason, remedy string, cause error) error {
	e := &PolicyError{base: x.describe(code, "not sent: "+reason), Reason: reason}
	e.Remedy, e.Err = remedy, cause
	return e
}
