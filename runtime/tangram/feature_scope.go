package tangram

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync"
)

// The outcomes. The zero value denies too.
const (
	OtherwiseDeny    Otherwise = "deny"
	OtherwiseConfirm Otherwise = "confirm" // even if the action is in [Policy.Confirmed]
)

// A ScopeError is the cause of a [PolicyError] for a call that a pin or a rule stops.
type ScopeError struct {
	Kind   ScopeFault
	Input  string // the pin's name, or the rule's input
	Reason string // in plain words, without the value that was given
}

func (e *ScopeError) Error() string { return e.Reason }

// A ScopeFault says which part of a policy a call fails.
type ScopeFault string

// The faults.
const (
	ScopeOutside ScopeFault = "outside" // the action does not take a pinned input
	ScopePin     ScopeFault = "pin"     // the request could reach another value than the pinned one
	ScopeRule    ScopeFault = "rule"
	ScopeHidden  ScopeFault = "hidden" // the result cannot be searched for a hidden field
)

// WithScopes adds pins, rules and hidden fields, and leaves the rest of the policy as it is. The text is a JSON
// list of objects, each with the keys "pin", "unpinned", "rules" and "hide" of one policy. Unlike those of
// a [Policy], their names need not be the API's. The option holds what it has compiled, so reuse it.
func WithScopes(text json.RawMessage) Option {
	scopes, err := parseScopes(text)
	return addScopes(scopes, err)
}

func addScopes(scopes []*scope, err error) Option {
	return func(c *config) {
		if err != nil {
			c.reject("the policy cannot be read: %v", err)
		} else if len(scopes) > 0 {
			c.scopes = &givenScopes{slices.Concat(c.ownScopes(), scopes), &enforcing}
		}
	}
}

// scopeOption returns the option that adds what p says of arguments and results.
func (p *Policy) scopeOption() Option {
	if len(p.Pin)+len(p.Unpinned)+len(p.Rules)+len(p.Hide) == 0 {
		return func(*config) {}
	}
	value, failure := toValue(map[string]any{"pin": p.Pin, "unpinned": p.Unpinned, "rules": mapRules(p.Rules), "hide": p.Hide})
	if failure != nil {
		return addScopes(nil, failure)
	}
	s, err := compileScope(value)
	s.unchecked = true
	return addScopes([]*scope{s}, err)
}

func mapRules(rules []Rule) (values []any) {
	for _, r := range rules {
		values = append(values, map[string]any{"actions": r.Actions, "inputs": r.Inputs, "otherwise": r.Otherwise})
	}
	return values
}

// A scope is what one policy says of arguments and results. A call must satisfy each of its scopes on its own.
type scope struct {
	pins     []pin
	unpinned []Action
	rules    []*rule
	hide     []string
	hider    hider

	unchecked bool     // a program wrote it, so its names may be wrong
	verdicts  sync.Map // *Table to what check made of it
	plans     sync.Map // *entry to *scopePlan
}

type pin struct {
	name  string
	value any
	text  string // by which values are compared
}

func parseScopes(text []byte) (scopes []*scope, err error) {
	value, err := parseJSON(text, maxScanDepth)
	if err != nil || value == nil {
		return nil, err
	}
	for _, item := range itemsOf(value) {
		s, err := compileScope(item)
		if err != nil {
			return nil, err
		}
		scopes = append(scopes, s)
	}
	return scopes, nil
}

// compileScope refuses a key that it does not know, since that may be a limit which it cannot enforce.
func compileScope(value any) (*scope, error) {
	s := new(scope)
	if typeOf(value) != typeObject {
		return s, errors.New("a scope must be an object")
	}
	for _, m := range membersOf(value) {
		var err error
		switch {
		case m.value == nil:
		case m.key == "pin":
			s.pins, err = compilePins(m.value)
		case m.key == "unpinned":
			s.unpinned, err = namesIn[Action](m)
		case m.key == "rules":
			s.rules, err = compileRules(m.value)
		case m.key == "hide":
			s.hide, err = namesIn[string](m)
			s.hider = newHider(s.hide)
		default:
			err = fmt.Errorf("this runtime does not know the key %q", m.key)
		}
		if err != nil {
			return s, err
		}
	}
	if len(s.unpinned) > 0 && len(s.pins) == 0 {
		return s, errors.New("unpinned needs a pin in the same policy, and lifts no other policy's")
	}
	return s, nil
}

func namesIn[Name ~string](m member) (names []Name, err error) {
	for _, item := range itemsOf(m.value) {
		if stringOf(item) == "" {
			return nil, fmt.Errorf("%s must be a list of names", m.key)
		}
		names = append(names, Name(stringOf(item)))
	}
	return names, nil
}

func compilePins(value any) (pins []pin, err error) {
	if typeOf(value) != typeObject {
		return nil, errors.New("pin must be an object")
	}
	for _, m := range membersOf(value) {
		text := pinText(m.value)
		if text == "" {
			return nil, fmt.Errorf("the pin %s must be a number, a boolean or a string that is not empty", m.key)
		}
		pins = append(pins, pin{m.key, m.value, text})
	}
	sort.Slice(pins, func(i, j int) bool { return pins[i].name < pins[j].name })
	return pins, nil
}

// pinText returns "" for what no pin can equal.
func pinText(value any) string {
	switch value.(type) {
	case string, json.Number, bool:
		return plainText(value)
	}
	return ""
}

func (c *config) ownScopes() []*scope {
	if given, ok := c.scopes.(*givenScopes); ok {
		return given.scopes
	}
	return nil
}

// ownScopes returns the scopes that were given at generation.
func (t *Table) ownScopes() ([]*scope, error) {
	if scopes, ok := t.scopes.Load().([]*scope); ok || t.api.Scopes == nil {
		return scopes, nil
	}
	part, ok := t.parts[scopesPart].(*enforcer)
	if !ok {
		return nil, damaged(errors.New("it has scopes, and the client lacks the part that enforces them"))
	}
	scopes, err := part.parse(t.api.Scopes)
	if err != nil {
		return nil, damaged(fmt.Errorf("scopes: %w", err))
	}
	t.scopes.Store(scopes)
	return scopes, nil
}

// allScopes returns the table's scopes, and then those of the options.
func (op operation) allScopes() []*scope {
	generated, _ := op.table.ownScopes() // checkScopes has reported any fault
	if generated == nil {
		return op.ownScopes()
	}
	return append(slices.Clip(generated), op.ownScopes()...)
}

// checkScopes holds the scopes against the table and each other.
func checkScopes(op operation) error {
	if _, err := op.table.ownScopes(); err != nil {
		return err
	}
	op.table.linkPatterns() // pins are held against the schemas of other bindings too
	pinned := map[string]string{}
	for _, s := range op.allScopes() {
		for _, p := range s.pins {
			if other := cmp.Or(pinned[p.name], p.text); other != p.text {
				return badArgument("%s is pinned to both %q and %q; a later policy cannot change a pin", p.name, other, p.text)
			}
			pinned[p.name] = p.text
		}
		if !s.unchecked {
			continue
		}
		verdict, known := s.verdicts.Load(op.table)
		if !known {
			verdict, _ = s.verdicts.LoadOrStore(op.table, s.check(op.table))
		}
		if err, failed := verdict.(error); failed {
			return err
		}
	}
	return nil
}

// check refuses a name that the API lacks, since a misspelt one would limit nothing, or everything.
func (s *scope) check(t *Table) error {
	for _, p := range s.pins {
		takes := func(e *entry) bool { return len(e.pinnedInputs(p.name)) > 0 }
		if err := t.checkInput("the pin", p.name, []Action{"*"}, takes); err != nil {
			return err
		}
	}
	if err := (&Policy{Allow: s.unpinned}).check(t); err != nil {
		return err
	}
	for _, r := range s.rules {
		if err := (&Policy{Allow: r.actions}).check(t); err != nil {
			return err
		}
		for _, l := range r.limits {
			has := func(e *entry) bool { return len(e.locate(l.name).inputs) > 0 }
			if err := t.checkInput("the rule's input", l.name, r.actions, has); err != nil {
				return err
			}
		}
	}
	return t.checkFields(s.hide)
}

// checkInput looks for an action, among those that the patterns name, that has an input.
func (t *Table) checkInput(what, name string, patterns []Action, has func(*entry) bool) error {
	rows, err := t.rows()
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, r := range rows {
		if !slices.ContainsFunc(patterns, func(a Action) bool { return a.isPreset(t.api.Name) || a.matches(t.api.Name, &r.names) }) {
			continue
		}
		e, err := t.entry(r.key)
		if err != nil {
			return err
		} else if !e.isIn(patterns) {
			continue
		} else if has(e) {
			return nil
		}
		for _, in := range e.Inputs {
			names[in.Name] = true
		}
	}
	return badArgument("%s %q is an input of no action that it covers%s", what, name, didYouMean(name, slices.Sorted(maps.Keys(names))))
}

// isPreset reports whether a names the actions of one effect.
func (a Action) isPreset(source string) bool {
	return slices.ContainsFunc([]Effect{Stateless, Reversible, Irreversible}, func(e Effect) bool { return a.namesEffect(source, e) })
}

// Matches reports whether a names b.
func (a Action) Matches(b Binding) bool { return b.isIn([]Action{a}) }

// BrokenRules says in plain words which rules make the call need confirmation, if any do.
func (c Call) BrokenRules() []string { return slices.Clone(c.state.brokenRules) }

// showScopes adds to a preview the pins and rules that are in force for its action.
func showScopes(c *call, p *Preview) {
	pins, _ := parseJSON(p.Pins, maxScanDepth) // a gateway has its own
	given, _ := parseJSON(p.Rules, maxScanDepth)
	rules, _ := given.([]any)
	for _, s := range c.allScopes() {
		for _, pin := range s.pins {
			pins = withValueAt(pins, []string{pin.name}, pin.value)
		}
		for _, r := range s.rules {
			if c.entry.isIn(r.actions) {
				rules = append(rules, r.shown)
			}
		}
	}
	if pins != nil {
		p.Pins = appendJSON(nil, pins)
	}
	if rules != nil {
		p.Rules = appendJSON(nil, rules)
	}
	if c.breach != nil {
		p.Reason = c.breach.Reason
	}
}
