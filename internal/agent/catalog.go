package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Catalog is the APIs of one caller, whose graphs have distinct names.
type Catalog []Access

// Only returns the part of c with the given name, which may be empty.
func (c Catalog) Only(name string) Catalog {
	return slices.DeleteFunc(slices.Clone(c), func(a Access) bool { return a.Graph.Name != name })
}

// Lookup returns the action that a REF or "api:REF" names, whether it is granted or not.
func (c Catalog) Lookup(ref string) (Target, error) {
	candidates, local := c, ref
	if name, rest, qualified := strings.Cut(ref, ":"); qualified && len(c.Only(name)) > 0 {
		candidates, local = c.Only(name), rest
	}
	var found []Target
	nearest := ""
	for _, access := range candidates {
		t, err := access.Graph.Lookup(local)
		missed, failed := errtype.As[*ir.LookupError](err)
		if !failed {
			found = append(found, Target{access, t})
			continue
		}
		for _, t := range missed.Matches {
			found = append(found, Target{access, t})
		}
		if nearest == "" && missed.Nearest != "" {
			nearest = c.Qualify(access.Graph.Name, missed.Nearest)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		refs := make([]string, min(len(found), 8))
		for i := range refs {
			refs[i] = c.Ref(found[i])
		}
		return Target{}, Errorf(tangram.CodeAmbiguousAction, "%q names %d actions; use one such as %s", ref, len(found), strings.Join(refs, ", "))
	case nearest != "":
		return Target{}, Errorf(tangram.CodeUnknownBinding, "There is no action %q; did you mean %q?", ref, nearest)
	}
	return Target{}, Errorf(tangram.CodeUnknownBinding, "There is no action %q.", ref)
}

// Qualify puts an API's name before a REF, if c has several APIs.
func (c Catalog) Qualify(api, ref string) string {
	if len(c) == 1 {
		return ref
	}
	return api + ":" + ref
}

// Ref returns a short name for which [Catalog.Lookup] returns t.
func (c Catalog) Ref(t Target) string {
	if found, err := t.Graph.Lookup(t.Action.Ref()); err == nil && found == t.Target {
		return c.Qualify(t.Graph.Name, t.Action.Ref())
	}
	return c.Qualify(t.Graph.Name, t.Binding.ID)
}

// Resources returns, sorted, those that have an action which may be called.
func (c Catalog) Resources() (names []string) {
	for _, access := range c {
		for t := range access.Graph.Targets() {
			if access.Grant.Decide(t) != ir.Denied {
				names = append(names, t.Action.Resource)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A Part chooses what [Target.Describe] shows. The zero Part is the action with the top of its input.
type Part struct {
	Result  bool                               // the result's schema, and not the input's
	Path    string                             // a place in that schema, as for [describe.View.At]
	Offset  int                                // the first of that place's members
	Aliases func(*ir.Schema) map[string]string // as in [describe.View]
}

// A Description is an action as its caller may know it.
type Description struct {
	*describe.Action                 // nil for a closer look at a schema, as are Decision, Limits and ResultFields
	Decision         ir.Decision     `json:"decision,omitempty"`
	Limits           []string        `json:"limits,omitempty"` // the pins and rules that hold for it, in plain words
	InputSchema      json.RawMessage `json:"inputSchema,omitempty"`
	// InputSources says where to get ids. Its refs are not qualified: see [Catalog.Qualify].
	InputSources map[string][]describe.InputSource `json:"inputSources,omitempty"`
	ResultSchema json.RawMessage                   `json:"resultSchema,omitempty"`
	ResultFields string                            `json:"resultFields,omitempty"`
	Note         string                            `json:"note,omitempty"` // how to see what was left out
}

// Describe returns a part of t's description, with at most 8,000 bytes of schema. It fails for a path that leads nowhere.
func (t Target) Describe(part Part) (Description, error) {
	var d Description
	var result *ir.Schema
	decision, relations := t.Decide(), t.Relations()
	t = t.Shown()
	if t.Binding.Result != nil {
		result = t.Binding.Result.Schema
	}
	root, into := describe.Input(t.Binding), &d.InputSchema
	switch {
	case part.Result && result == nil:
		return Description{Note: "The API declares no JSON result for this action."}, nil
	case part.Result:
		shown := *result
		shown.Example = cmp.Or(t.Binding.Result.Example, result.Example)
		root, into, part.Aliases = &shown, &d.ResultSchema, nil
	case part.Path == "" && part.Offset == 0:
		action := describe.Of(t.Target, 1500)
		d.Action, d.Decision = &action, decision
		d.Limits = Limits(t.Graph, t.Grant.Scopes, t.Target)
		d.InputSources = describe.InputSources(relations, t.Target, t.Grant)
		d.ResultFields = describe.Shorten(strings.Join(describe.View{Graph: t.Graph, Result: true}.Fields(result), ", "), 1000)
	}
	view := describe.View{Graph: t.Graph, Bytes: 8000, Result: part.Result, Aliases: part.Aliases}
	s, err := view.At(root, part.Path)
	if err != nil {
		return d, Errorf(tangram.CodeInvalidArguments, `"path": %v`, err)
	}
	abridged := view.Of(s, part.Offset)
	if len(abridged.Cut) > 0 {
		example := strings.Trim(part.Path+"."+abridged.Cut[0], ".")
		d.Note = fmt.Sprintf(`Places marked %s are abridged. To see one, call again with its "path", such as %q. `, describe.More, example)
	}
	if hidden := ir.HiddenFields(t.Grant.Scopes); part.Result && len(hidden) > 0 {
		d.Note += fmt.Sprintf("Whatever type is shown, these fields hold the text %q at any depth: %s. ", Marker, strings.Join(hidden, ", "))
	}
	if abridged.Next > 0 {
		d.Note += fmt.Sprintf(`The list goes on: call again with "offset" %d.`, abridged.Next)
	}
	*into, d.Note = abridged.Schema, strings.TrimSpace(d.Note)
	return d, nil
}
