package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
)

// CodeOption is the code of a finding about the options and not the source.
const CodeOption = "option.invalid"

// adjust applies the options that act on a graph, so that they do the same to
// a document and to the graph file built from it.
func (s *Source) adjust(file string, opts Options) {
	err := errors.Join(rename(s.Graph, opts.Name), s.setEffects(opts.Effects))
	if len(opts.CredentialParams) > 0 && s.Kind != Document {
		err = errors.Join(err, errors.New("--credential-param applies only to an OpenAPI document; give it when the graph is built"))
	}
	if err == nil {
		err = s.selectActions(opts)
	}
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			s.Findings.Add(ir.Error, ir.Position{File: file}, CodeOption, "%s", strings.TrimSpace(line))
		}
	}
}

func rename(g *ir.Graph, name string) error {
	if name == "" {
		return nil
	}
	g.Name = strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	if g.Name == "" {
		return fmt.Errorf("the name %q has no ASCII letter or digit; choose one that has", name)
	}
	if g.Provenance.Origin != ir.FromOpenAPI {
		return nil // a manifest's ids are its author's
	}
	g.Package.ID = "openapi/" + g.Name
	for t := range g.Targets() {
		t.Action.ID = ir.ActionID(g.Package.ID, t.Action.Resource, t.Action.Name)
		t.Binding.ID = ir.BindingID(t.Action.ID, t.Binding.OperationID)
	}
	return nil
}

func (s *Source) setEffects(rules []EffectRule) error {
	if len(rules) > 0 && s.Graph.Provenance.Origin != ir.FromOpenAPI {
		return errors.New("a manifest package declares its own effects; change them in api/resources.pkl instead of with --effect")
	}
	var errs []error
	settled := map[string]bool{}
	for _, rule := range rules {
		if !slices.Contains(ir.Effects, rule.Effect) {
			return fmt.Errorf("%q is not an effect; write Stateless, Reversible or Irreversible", rule.Effect)
		}
		matched, err := s.Graph.Match(rule.Pattern)
		errs = append(errs, err)
		for _, t := range matched {
			openapi.SetEffect(t.Action, rule.Effect)
			settled[t.Binding.Route()] = true
		}
	}
	s.Findings = slices.DeleteFunc(s.Findings, func(f ir.Finding) bool { return isAboutEffect(f) && settled[f.Path] })
	return errors.Join(errs...)
}

func isAboutEffect(f ir.Finding) bool {
	return f.Code == openapi.CodeMutatingRead || f.Code == openapi.CodeReadingPost
}

func (s *Source) selectActions(opts Options) error {
	selected, err := s.Graph.Select(opts.Include, opts.Exclude)
	if err != nil || selected == s.Graph {
		return err
	}
	dropped := map[string]bool{}
	for t := range s.Graph.Targets() {
		dropped[t.Binding.Route()] = true
	}
	for t := range selected.Targets() {
		delete(dropped, t.Binding.Route())
	}
	s.Findings = slices.DeleteFunc(s.Findings, func(f ir.Finding) bool { return isAboutEffect(f) && dropped[f.Path] })
	s.Graph = selected
	return nil
}
