// Package consent drafts a grant from flags and from what an app says it needs,
// and puts grants and approvals into words that an operator can decide on.
package consent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Needs are what an app asks for. They cannot spare it an approval: only the operator can.
type Needs struct {
	App     string       `json:"app,omitempty"`
	Actions []ActionNeed `json:"actions"`
	Events  []EventNeed  `json:"events,omitempty"`
	Scopes  []ir.Scope   `json:"scopes,omitempty"` // to which the app holds itself
}

// An ActionNeed asks for the actions that a REF or a PATTERN names.
type ActionNeed struct {
	Action   string `json:"action"`
	Route    string `json:"route,omitempty"` // the "METHOD /path" that it must have
	Reason   string `json:"reason"`
	Optional bool   `json:"optional,omitempty"`
}

// An EventNeed asks for the events whose type a pattern matches.
type EventNeed struct {
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

// NeedsOf asks for every action that a generated folder's own grant lets it call.
func NeedsOf(g *ir.Graph, grant *ir.Grant) *Needs {
	needs := &Needs{App: g.Name, Actions: []ActionNeed{}, Scopes: grant.Scopes}
	for t := range g.Targets() {
		if grant.Decide(t) != ir.Denied {
			needs.Actions = append(needs.Actions, ActionNeed{Action: t.Key(), Route: t.Binding.Route(), Reason: "it was generated with this action"})
		}
	}
	return needs
}

// ReadNeeds reads a needs file in YAML or JSON. Its errors have the position of each fault.
func ReadNeeds(path string) (*Needs, error) {
	data, findings := tree.ReadFile(path)
	if findings.Has(ir.Error) {
		return nil, findings.Err()
	}
	file, findings := tree.Parse(path, data)
	if file == nil {
		return nil, findings.Err()
	}
	if err := checkNeeds(file.Root); err != nil {
		return nil, err
	}
	needs := new(Needs)
	decoder := json.NewDecoder(strings.NewReader(string(file.Root.JSON())))
	decoder.DisallowUnknownFields() // a misspelt key of a scope would limit nothing
	if err := decoder.Decode(needs); err != nil {
		return nil, fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "json: "))
	}
	return needs, nil
}

type field struct {
	name     string
	kind     tree.Kind
	required bool
}

func checkNeeds(root *tree.Node) error {
	errs := []error{checkFields(root, field{"app", tree.String, false}, field{"actions", tree.Array, false}, field{"events", tree.Array, false}, field{"scopes", tree.Array, false})}
	reason := field{"reason", tree.String, true}
	for need := range root.Get("actions").Elements() {
		errs = append(errs, checkFields(need, field{"action", tree.String, true}, reason, field{"route", tree.String, false}, field{"optional", tree.Bool, false}))
	}
	for need := range root.Get("events").Elements() {
		errs = append(errs, checkFields(need, field{"type", tree.String, true}, reason))
	}
	return errors.Join(errs...)
}

func checkFields(object *tree.Node, fields ...field) error {
	kinds := map[tree.Kind]string{tree.String: "a text", tree.Array: "a list", tree.Bool: "true or false"}
	var names []string
	var errs []error
	for _, f := range fields {
		names = append(names, f.name)
		switch value := object.Get(f.name); {
		case value != nil && !value.Is(f.kind):
			errs = append(errs, fmt.Errorf("%s: %q must be %s", value.Position(), f.name, kinds[f.kind]))
		case f.required && strings.TrimSpace(value.Str()) == "":
			errs = append(errs, fmt.Errorf("%s: this needs a %q", object.Position(), f.name))
		}
	}
	if !object.Is(tree.Object) {
		return fmt.Errorf("%s: write a mapping here, with the keys %s", object.Position(), strings.Join(names, ", "))
	}
	for member := range object.Members() {
		if !slices.Contains(names, member.Key) {
			errs = append(errs, fmt.Errorf("%s: there is no key %q; the keys are %s", member.Position(), member.Key, strings.Join(names, ", ")))
		}
	}
	return errors.Join(errs...)
}
