package tangram

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Action names actions. It is a generated constant, or a pattern over
// Resource.Action, an action id, a binding id, an operation id or "METHOD /path", or a preset such as "effect:Reversible",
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

	// The rest add up: a later policy replaces the fields above, and removes none of these.

	Pin      map[string]any // inputs that are filled in and have no other value; an action that lacks one is denied
	Unpinned []Action       // actions that need not take every pin of this policy
	Rules    []Rule
	Hide     []string // fields, or dotted paths of fields, that no result shows at any depth
}

// A Rule limits the inputs of some actions. It never allows one.
type Rule struct {
	Actions []Action
	// Inputs holds a JSON Schema for each input, or dotted path into one, that must be present and
	// pass. A schema is any value that [Marshal] can write, such as a map or a [json.RawMessage].
	Inputs    map[string]any
	Otherwise Otherwise
}

// Otherwise is what becomes of a call that breaks a [Rule].
type Otherwise string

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

// grant returns what the client's policy says of e. A client that has none of its own, and
// whose transport has one, keeps only the denials that were given at generation.
func (c *config) grant(e *entry) grant {
	if _, deferred := c.transport.(delegate); deferred && c.policy == nil {
		return grant{Allow: true, Confirmed: true, Deny: e.Policy.Deny}
	}
	g := c.policy.grant(e)
	g.Deny = g.Deny || e.routeDenied
	return g
}

func (p *Policy) grant(e *entry) grant {
	if p == nil {
		return e.Policy
	}
	if p.Decide != nil {
		d := p.Decide(e.describe())
		return grant{Allow: true, Confirmed: d == Allowed, Deny: d != Allowed && d != ConfirmationRequired, ask: true}
	}
	return grant{Allow: e.isIn(p.Allow), Confirmed: e.isIn(p.Confirmed), Deny: e.isIn(p.Deny)}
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

func (b *Binding) isIn(patterns []Action) bool {
	return slices.ContainsFunc(patterns, func(a Action) bool { return a.namesEffect(b.source, b.Effect) || a.matches(b.source, &b.names) })
}

func (a Action) namesEffect(source string, effect Effect) bool {
	prefix, found := strings.CutSuffix(string(a), string(effect))
	return found && (prefix == "effect:" || prefix == source+":effect:")
}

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
		literal, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}

// decide returns the strictest decision, and whose it is, of a binding and any whose path its arguments spell.
func decide(op operation, args arguments) (Decision, *entry, error) {
	decision, decisive := op.grant(op.entry).decide(op.entry), op.entry
	if decision == Denied || op.overlapping == nil {
		return decision, decisive, nil
	}
	others, err := op.overlapping(op.table, op.entry, args)
	if err != nil {
		return NotEvaluated, nil, err
	}
	for _, other := range others {
		if its := op.grant(other).decide(other); its == Denied {
			return its, other, nil
		} else if its != Allowed && decision == Allowed {
			decision, decisive = its, other
		}
	}
	return decision, decisive, nil
}

// authorize returns the decision on a validated call, after asking for any confirmation, and an error unless it is allowed.
func authorize(ctx context.Context, c *call) (Decision, error) {
	decision, decisive, err := decide(c.operation, c.args)
	switch cannotAsk := c.policy == nil || c.policy.Confirm == nil; {
	case err != nil || decision == Allowed && c.breach == nil:
		return decision, err
	case decision != Denied && c.breach != nil && c.brokenRules == nil:
		return Denied, c.breach
	case decision != Denied && c.breach != nil && cannotAsk:
		return ConfirmationRequired, c.breach
	case decision == Denied || cannotAsk:
		return decision, policyError(c.operation, decision, decisive)
	}
	approved, err := c.policy.Confirm(ctx, exportCall(c))
	switch {
	case err != nil:
		return ConfirmationRequired, c.entry.refuse(CodeConfirmationRequired, "it needs confirmation, and asking failed: "+c.redact(err.Error()), "", err)
	case !approved:
		return Denied, c.entry.refuse(CodePolicyDenied, "confirmation was declined", "", nil)
	}
	return Allowed, nil
}

func policyError(op operation, decision Decision, decisive *entry) error {
	e, permit, subject := op.entry, fmt.Sprintf("tangram.WithPolicy(tangram.Permit(%q))", decisive.Action), "it"
	if decisive != e {
		subject = fmt.Sprintf("its arguments spell the path of %s, which", decisive.Action)
	}
	switch {
	case decision != Denied:
		return e.refuse(CodeConfirmationRequired, subject+" needs confirmation", "set Policy.Confirm, or confirm it beforehand with "+permit, nil)
	case decisive != e:
		return e.refuse(CodePolicyDenied, subject+" the policy does not allow", "", ErrOtherAction)
	case op.grant(e).Deny:
		return e.refuse(CodePolicyDenied, "the policy denies it", "to call it, set a policy whose Deny does not match it", nil)
	}
	reason := fmt.Sprintf("it is %s and the policy does not allow it", e.Effect)
	if e.LikelyRead {
		reason += " (it looks like a read: see tangram-gen's --accept-likely-reads)"
	}
	return e.refuse(CodePolicyDenied, reason, "permit it with "+permit, nil)
}

// ErrOtherAction is the cause of a [PolicyError] for a call that is allowed itself, and
// whose arguments or next page lead to an action that is not. The message names that action.
var ErrOtherAction = errors.New("the request could reach another action")
