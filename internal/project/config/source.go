package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/project/config/keys"
	"github.com/tangram-gen/tangram-gen/internal/project/config/policy"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// PolicyFor returns the policy of a target, or with nil the source's own.
// What the source denies stays denied, and its scope holds beside the target's.
func (s *Source) PolicyFor(t *Target) ir.Policy {
	var p ir.Policy
	layers := []*policy.Policy{s.Policy}
	if t != nil {
		layers = append(layers, t.Policy)
	}
	for _, layer := range layers {
		if layer != nil {
			own := layer.Read()
			p.Allow, p.Confirmed, p.Reveal = own.Allow, own.Confirmed, own.Reveal
			p.Deny, p.Scopes = append(p.Deny, own.Deny...), append(p.Scopes, own.Scopes...)
			p.Only = append(p.Only, own.Only...)
		}
	}
	return p
}

// ProfileFor returns the stored sign-in that a target asks for, or with nil the source, or "".
// A target does not take the source's, since an agent gets one only on purpose.
func (s *Source) ProfileFor(t *Target) string {
	profile, connected := s.Profile, s.Connected
	if t != nil {
		profile, connected = t.Profile, t.Connected
	}
	if profile.Value == "" && connected {
		return ir.DefaultProfile
	}
	return profile.Value
}

func checkProfile(profile keys.Text) (findings ir.Findings) {
	if err := ir.CheckProfile(profile.Value); err != nil && profile.Value != "" {
		findings.Add(ir.Error, profile.At, keys.CodeValue, "%v", err)
	}
	return findings
}

// Check reports what the policies and targets name that g does not have.
func (s *Source) Check(g *ir.Graph) ir.Findings {
	findings := append(s.Policy.Check(g, nil), checkProfile(s.Profile)...)
	for _, t := range s.Targets {
		findings = slices.Concat(findings, t.checkGoTypes(g), checkProfile(t.Profile), t.Policy.Check(g, s.Policy))
	}
	return findings
}

// places records where settings were written.
type places map[loader.Setting]ir.Position

func (p places) note(option string, text keys.Text) string {
	p[loader.Setting{Option: option, Value: text.Value}] = text.At
	return text.Value
}

func (p places) list(option string, texts []keys.Text) (values []string) {
	for _, text := range texts {
		if text.Value != "" { // else the decoder has reported it
			values = append(values, p.note(option, text))
		}
	}
	return values
}

func (p places) renames(option string, entries keys.Map[keys.Text]) (renames []loader.Rename) {
	for _, entry := range entries {
		if entry.Value.Value != "" {
			renames = append(renames, loader.Rename{From: p.note(option, entry.Key), To: entry.Value.Value})
		}
	}
	return renames
}

// LoaderOptions returns what to give the loader for the source with the given name.
func (s *Source) LoaderOptions(name keys.Text) (path string, opts loader.Options) {
	p := places{}
	opts = loader.Options{
		Name: p.note("name", name), Places: p,
		Names: loader.Names{
			Resources: p.renames("resources", s.Names.Resources),
			Actions:   p.renames("actions", s.Names.Actions),
			Types:     p.renames("types", s.Names.Types),
		},
		Include: p.list("include", s.Include), Exclude: p.list("exclude", s.Exclude),
		Webhooks:         p.list("webhooks", s.Webhooks),
		CredentialParams: p.list("params", s.Credentials.Params),
		CredentialEnv:    p.renames("env", s.Credentials.Env),
		RefRoot:          s.RefRoot.Value, RemoteRefs: s.RemoteRefs, FetchPkl: s.FetchPkl, Strict: s.Strict,
		AcceptLikelyReads: s.LikelyReads,
	}
	for _, overlay := range s.Overlays {
		opts.Overlays = append(opts.Overlays, p.list("overlays", []keys.Text{keys.Text(overlay)})...)
	}
	for _, rule := range p.renames("effects", s.Effects) {
		opts.Effects = append(opts.Effects, loader.EffectRule{Pattern: rule.From, Effect: ir.Effect(rule.To)})
	}
	for _, entry := range s.Pagination {
		rule := loader.PagingRule{Pattern: p.note("pagination", entry.Key), Written: entry.Value.node}
		if entry.Value.Kind.Value == "none" {
			rule.Written = &tree.Node{Kind: tree.Bool, Text: "false"}
		}
		if rule.Written != nil {
			opts.Paging = append(opts.Paging, rule)
		}
	}
	if s.Success != nil {
		opts.Success = s.Success.node
	}
	source := keys.Text(s.Source)
	if s.SHA256.Value != "" && loader.IsURL(source.Value) {
		source = keys.Text{Value: source.Value + loader.PinMark + s.SHA256.Value, At: s.SHA256.At}
	}
	return p.note("source", source), opts
}

// Options returns the settings that are for t's back end alone. [Source.Check] has accepted them.
func (t *Target) Options() targets.Options {
	parse := func(entries keys.Map[keys.Text]) map[string]golang.OwnType {
		types := map[string]golang.OwnType{}
		for _, entry := range entries {
			types[entry.Key.Value], _ = golang.ParseOwnType(entry.Value.Value)
		}
		return types
	}
	return targets.Options{
		GoModule: t.Module.Value, GoTypes: golang.OwnTypes{Schemas: parse(t.Types), Formats: parse(t.Formats)},
		With: keys.Values(t.With), MCPMode: t.Mode.Value, SkillBackends: keys.Values(t.Backends), SkillFiles: t.filesFolder(),
	}
}

// filesFolder keeps a relative folder relative, however the configuration itself was named.
func (t *Target) filesFolder() string {
	if t.Files.Value == "" || filepath.IsAbs(t.Files.Value) {
		return t.Files.Value
	}
	folder := readlog.RealPath(filepath.Join(filepath.Dir(t.Files.At.File), strings.ReplaceAll(t.Files.Value, `\`, "/")))
	if relative, err := filepath.Rel(readlog.RealPath("."), folder); err == nil {
		return relative
	}
	return folder
}

func (t *Target) checkGoTypes(g *ir.Graph) (findings ir.Findings) {
	check := func(what string, entries keys.Map[keys.Text], known func(*ir.Graph) []string) {
		for _, entry := range entries {
			_, err := golang.ParseOwnType(entry.Value.Value)
			if names := known(g); !slices.Contains(names, entry.Key.Value) {
				err = loader.NoSuch(what, entry.Key.Value, names)
			}
			if err != nil && entry.Value.Value != "" {
				findings.Add(ir.Error, entry.Key.At, keys.CodeValue, "%v", err)
			}
		}
	}
	check("schema", t.Types, loader.SchemaNames)
	check("format", t.Formats, formatsOf)
	return findings
}

// formatsOf lists the formats that can be mapped. A file is not a JSON value.
func formatsOf(g *ir.Graph) []string {
	formats := map[string]bool{}
	note := func(s *ir.Schema) { formats[s.Format] = true }
	for s := range g.Roots() {
		s.Walk(note)
	}
	for _, t := range g.Types {
		t.Schema.Walk(note)
	}
	delete(formats, "")
	delete(formats, "binary")
	return slices.Sorted(maps.Keys(formats))
}
