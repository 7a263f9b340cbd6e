package loader

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Names replace those that were derived from a document. Each From is a derived
// name, so the order of the entries does not matter.
type Names struct {
	Resources []Rename
	Actions   []Rename // from a REF to "Resource.Action" or "Action"
	Types     []Rename // from the name of a schema
}

// A Rename gives something another name.
type Rename struct{ From, To string }

// An actionName is a resource and a name within it.
type actionName [2]string

func (a adjuster) setNames() {
	names := a.opts.Names
	all := slices.Concat(names.Resources, names.Actions, names.Types)
	if len(all) == 0 {
		return
	}
	if a.Graph.Provenance.Origin != ir.FromOpenAPI {
		a.refuse(Setting{"name", a.opts.Name}, "a manifest package chooses its own names; change them in the package")
		return
	}
	wanted, causes := map[*ir.Action]actionName{}, map[*ir.Action]Setting{}
	for _, action := range a.Graph.Actions {
		wanted[action] = actionName{action.Resource, action.Name}
	}
	for _, r := range names.Resources {
		for _, action := range a.actionsOf(r) {
			wanted[action], causes[action] = actionName{r.To, action.Name}, Setting{"resources", r.From}
		}
	}
	for _, r := range names.Actions {
		setting := Setting{"actions", r.From}
		t, err := a.Graph.Lookup(r.From)
		if a.check(setting, err); err != nil {
			continue
		}
		to := actionName{wanted[t.Action][0], r.To}
		if resource, name, dotted := strings.Cut(r.To, "."); dotted {
			to = actionName{resource, name}
		}
		if a.isName(setting, to[0]) && a.isName(setting, to[1]) {
			wanted[t.Action], causes[t.Action] = to, setting
		}
	}
	a.refuseClashes(wanted, causes)
	a.renameTypes(wanted)
	a.renameActions(wanted)
}

func (a adjuster) isName(setting Setting, name string) bool {
	ok := name != "" && !unicode.IsDigit(rune(name[0])) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	if !ok {
		a.refuse(setting, "%q cannot be a name; use letters and digits, and start with a letter", name)
	}
	return ok
}

func (a adjuster) actionsOf(r Rename) (actions []*ir.Action) {
	var known []string
	for _, action := range a.Graph.Actions {
		if known = append(known, action.Resource); action.Resource == r.From {
			actions = append(actions, action)
		}
	}
	setting := Setting{"resources", r.From}
	if actions == nil {
		a.check(setting, NoSuch("resource", r.From, known))
	}
	if !a.isName(setting, r.To) {
		return nil
	}
	return actions
}

// refuseClashes ignores case, as the languages' identifiers and file names do.
func (a adjuster) refuseClashes(wanted map[*ir.Action]actionName, causes map[*ir.Action]Setting) {
	holders := map[string]*ir.Action{}
	for _, action := range a.Graph.Actions {
		ref := wanted[action][0] + "." + wanted[action][1]
		other := holders[strings.ToLower(ref)]
		holders[strings.ToLower(ref)] = action
		cause, renamed := causes[action]
		if !renamed {
			cause, renamed = causes[other]
		}
		if other != nil && renamed {
			a.refuse(cause, "%s and %s would both be named %s; rename one of them", other.Bindings[0].Route(), action.Bindings[0].Route(), ref)
		}
	}
}

// renameTypes also renames the anonymous types that are named after a renamed owner.
func (a adjuster) renameTypes(wanted map[*ir.Action]actionName) {
	owners := map[string][]string{}
	for action, name := range wanted {
		owners[action.Ref()] = name[:]
	}
	for _, r := range a.opts.Names.Types {
		setting := Setting{"types", r.From}
		if t := a.Graph.Types[r.From]; t == nil || t.Anonymous {
			a.check(setting, NoSuch("schema", r.From, SchemaNames(a.Graph)))
		} else if a.isName(setting, r.To) {
			owners[r.From] = []string{r.To}
		}
	}
	for id, t := range a.Graph.Types {
		owner, _, _ := strings.Cut(id, "/")
		if to := owners[owner]; to != nil && len(t.Path) >= len(to) && strings.Join(t.Path[:len(to)], ".") == owner {
			t.Path = slices.Concat(to, t.Path[len(to):])
		}
	}
}

func (a adjuster) renameActions(wanted map[*ir.Action]actionName) {
	g := a.Graph
	descriptions := map[string]string{}
	for _, r := range g.Resources {
		descriptions[r.Name] = r.Description
	}
	for _, r := range a.opts.Names.Resources {
		if descriptions[r.To] == "" {
			descriptions[r.To] = descriptions[r.From]
		}
	}
	g.Resources = nil
	for _, action := range g.Actions {
		action.Resource, action.Name = wanted[action][0], wanted[action][1]
		if r := (ir.Resource{Name: action.Resource, Description: descriptions[action.Resource]}); !slices.Contains(g.Resources, r) {
			g.Resources = append(g.Resources, r)
		}
	}
	deriveIDs(g)
}

// SchemaNames lists the types that the source itself names.
func SchemaNames(g *ir.Graph) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.Types)), func(id string) bool { return g.Types[id].Anonymous })
}

// NoSuch is the error for a setting that names something which is not among the known.
func NoSuch(what, name string, known []string) error {
	const few = 12
	if nearest := ir.Nearest(name, known); nearest != "" {
		return fmt.Errorf("there is no %s %q; did you mean %q?", what, name, nearest)
	}
	if known = slices.Compact(slices.Sorted(slices.Values(known))); len(known) > 0 && len(known) <= few {
		return fmt.Errorf("there is no %s %q; use one of %s", what, name, strings.Join(known, ", "))
	}
	return fmt.Errorf("there is no %s %q; correct or remove it", what, name)
}
