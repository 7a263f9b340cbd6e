package loader

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

// CodeOption is the code of a finding about the options and not the source.
const CodeOption = "option.invalid"

// An adjuster applies the options that act on a graph, so that they do the same
// to a document and to the graph file built from it.
type adjuster struct {
	*Source
	opts Options
	file string
}

func (s *Source) adjust(file string, opts Options) {
	a := adjuster{s, opts, file}
	a.check(Setting{"name", opts.Name}, rename(s.Graph, opts.Name))
	a.setNames()
	a.setEffects()
	a.setPaging()
	a.setCredentialEnv()
	if opts.Success != nil {
		s.Findings = append(s.Findings, openapi.SetSuccess(s.Graph, opts.Success)...)
	}
	if len(opts.Overlays) > 0 && s.Kind != Document {
		a.refuse(Setting{"overlays", opts.Overlays[0]}, "an overlay applies only to an OpenAPI document; change the package itself, or apply it when the graph is built")
	}
	if len(opts.CredentialParams) > 0 && s.Kind != Document {
		a.refuse(Setting{"params", opts.CredentialParams[0]}, "--credential-param applies only to an OpenAPI document; give it when the graph is built")
	}
	a.checkWebhooks()
	s.Whole = s.Graph
	a.selectActions()
}

func (a adjuster) refuse(setting Setting, format string, args ...any) {
	a.Findings.Add(ir.Error, cmp.Or(a.opts.Places[setting], ir.Position{File: a.file}), CodeOption, format, args...)
}

func (a adjuster) check(setting Setting, err error) {
	if err != nil {
		a.refuse(setting, "%v", err)
	}
}

func (a adjuster) match(option, pattern string) []ir.Target {
	matched, err := a.Graph.Match(pattern)
	if err == nil && option != "exclude" {
		err = a.Graph.CheckWidening(pattern)
	}
	a.check(Setting{option, pattern}, err)
	return matched
}

// PlainName returns the name that a graph gets from [Options.Name].
func PlainName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
}

func rename(g *ir.Graph, name string) error {
	if name == "" {
		return nil
	}
	g.Name = PlainName(name)
	if g.Name == "" {
		return fmt.Errorf("the name %q has no ASCII letter or digit; choose one that has", name)
	}
	if g.Provenance.Origin != ir.FromOpenAPI {
		return nil // a manifest's ids are its author's
	}
	g.Package.ID = "openapi/" + g.Name
	deriveIDs(g)
	return nil
}

func deriveIDs(g *ir.Graph) {
	for t := range g.Targets() {
		t.Action.ID = ir.ActionID(g.Package.ID, t.Action.Resource, t.Action.Name)
		t.Binding.ID = ir.BindingID(t.Action.ID, t.Binding.OperationID)
	}
}

func (a adjuster) setEffects() {
	overridden := map[string]bool{}
	for t := range a.Graph.Targets() {
		if a.opts.AcceptLikelyReads && t.Action.LikelyRead && !t.Action.Mints() {
			openapi.SetEffect(t.Action, ir.Stateless)
			overridden[t.Binding.Route()] = true
		}
	}
	for _, rule := range a.opts.Effects {
		setting := Setting{"effects", rule.Pattern}
		if a.Graph.Provenance.Origin != ir.FromOpenAPI {
			a.refuse(setting, "a manifest package declares its own effects; change them in api/resources.pkl instead of with --effect")
			return
		}
		if !slices.Contains(ir.Effects, rule.Effect) {
			a.refuse(setting, "%q is not an effect; write Stateless, Reversible or Irreversible", rule.Effect)
			continue
		}
		for _, t := range a.match(setting.Option, rule.Pattern) {
			openapi.SetEffect(t.Action, rule.Effect)
			overridden[t.Binding.Route()] = true
		}
	}
	a.Findings = slices.DeleteFunc(a.Findings, func(f ir.Finding) bool { return isAboutEffect(f) && overridden[f.Path] })
}

func (a adjuster) setPaging() {
	overridden := map[*ir.Binding]bool{}
	for _, rule := range slices.Backward(a.opts.Paging) {
		for _, t := range a.match("pagination", rule.Pattern) {
			if !overridden[t.Binding] {
				overridden[t.Binding] = true
				a.Findings = append(a.Findings, openapi.SetPaging(a.Graph, t.Binding, rule.Written)...)
			}
		}
	}
}

func (a adjuster) setCredentialEnv() {
	// Someone else's graph file must not choose which of the user's secrets it is sent.
	for i, scheme := range a.Graph.Schemes {
		if scheme.OtherEnv != "" && len(a.opts.CredentialEnv) == 0 {
			a.Findings.Add(ir.Warning, ir.Position{File: a.file}, "graph.other_env",
				"a graph file cannot have %q read; name it under credentials.env in a configuration", scheme.OtherEnv)
		}
		a.Graph.Schemes[i].OtherEnv = ""
	}
	for _, r := range a.opts.CredentialEnv {
		setting := Setting{"env", r.From}
		// The message leaves the value out, since it may be the secret itself.
		if !ir.IsEnvName(r.To) {
			a.refuse(setting, "this is not the name of an environment variable; write one in capitals, such as SHOP_TOKEN, without $, and never the secret")
			continue
		}
		var known []string
		for i, scheme := range a.Graph.Schemes {
			known = append(known, scheme.Name)
			if scheme.Token {
				known = append(known, "token")
			}
			if scheme.Name == r.From || scheme.Token && r.From == "token" && scheme.OtherEnv == "" {
				a.Graph.Schemes[i].OtherEnv = r.To
			}
		}
		if !slices.Contains(known, r.From) {
			a.check(setting, NoSuch("credential", r.From, known))
		}
	}
}

func (a adjuster) checkWebhooks() {
	var names []string
	for _, w := range a.Graph.Webhooks {
		names = append(names, w.Name)
	}
	for _, pattern := range a.opts.Webhooks {
		switch setting := (Setting{"webhooks", pattern}); {
		case a.Kind != Document:
			a.refuse(setting, "--webhooks applies only to an OpenAPI document; give it when the graph is built")
		case pattern != "*" && !slices.ContainsFunc(names, func(name string) bool { return ir.Glob(pattern, name) }):
			a.check(setting, NoSuch("webhook", pattern, names))
		}
	}
}

func isAboutEffect(f ir.Finding) bool {
	return f.Code == openapi.CodeMutatingRead || f.Code == openapi.CodeReadingPost
}

func (a adjuster) selectActions() {
	for _, pattern := range a.opts.Include {
		a.match("include", pattern)
	}
	for _, pattern := range a.opts.Exclude {
		a.match("exclude", pattern)
	}
	if a.Findings.Has(ir.Error) {
		return
	}
	selected, err := a.Graph.Select(a.opts.Include, a.opts.Exclude)
	a.check(Setting{"name", a.opts.Name}, err)
	if err != nil || selected == a.Graph {
		return
	}
	dropped := map[string]bool{}
	for t := range a.Graph.Targets() {
		dropped[t.Binding.Route()] = true
	}
	for t := range selected.Targets() {
		delete(dropped, t.Binding.Route())
	}
	a.Findings = slices.DeleteFunc(a.Findings, func(f ir.Finding) bool { return isAboutEffect(f) && dropped[f.Path] })
	a.Graph = selected
}

// Names replace those that were derived from a document. Each From is a derived
// name, so the order of the entries does not matter.
type Names struct {
	Resources []Rename
	Actions   []Rename // from a REF to "Resource.Action" or "Action"
	Types     []Rename // from the name of a schema
}

// A Rename gives the thing named From the name To.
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
		if renamed, ok := a.Graph.LookupFormer(r.From); ok && err != nil && strings.Contains(r.From, ".") {
			t, err = renamed, nil
		}
		a.check(setting, err)
		if err != nil {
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
		known = append(known, action.Resource)
		if action.Resource == r.From {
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
	owners := map[string]*ir.Action{}
	for _, action := range a.Graph.Actions {
		ref := wanted[action][0] + "." + wanted[action][1]
		other := owners[strings.ToLower(ref)]
		owners[strings.ToLower(ref)] = action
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
	taken := map[actionName]bool{}
	for _, name := range wanted {
		taken[name] = true
	}
	g.Resources = nil
	for _, action := range g.Actions {
		if action.Name != wanted[action][1] || taken[actionName{wanted[action][0], action.Formerly}] {
			action.Formerly = "" // the user's name replaces it, or is the same
		}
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

// NoSuch returns the error for a name that is not among the known ones. It suggests
// the nearest, or lists them if they are few. What is a noun, such as "resource".
func NoSuch(what, name string, known []string) error {
	const few = 12
	if nearest := ir.Nearest(name, known); nearest != "" {
		return fmt.Errorf("there is no %s %q; did you mean %q?", what, name, nearest)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	if len(known) > 0 && len(known) <= few {
		return fmt.Errorf("there is no %s %q; use one of %s", what, name, strings.Join(known, ", "))
	}
	return fmt.Errorf("there is no %s %q; correct or remove it", what, name)
}
