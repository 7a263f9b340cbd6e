// Package scaffold writes the files that a project starts from, and which are
// the user's from then on: a configuration, a go:generate line, a Tangram package.
package scaffold

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// Settings are what a configuration starts with.
type Settings struct {
	Source  string // a path, or a URL with its pin
	Options loader.Options
	Policy  ir.Policy         // with one scope and one Only at most
	Folders map[string]string // by back end
}

// sourceKeys is a source as it is written.
type sourceKeys struct {
	Source      string            `yaml:"source"`
	SHA256      string            `yaml:"sha256,omitempty"`
	Overlays    []string          `yaml:"overlays,omitempty"`
	RefRoot     string            `yaml:"ref-root,omitempty"`
	RemoteRefs  bool              `yaml:"remote-refs,omitempty"`
	FetchPkl    bool              `yaml:"fetch-pkl,omitempty"`
	Include     []string          `yaml:"include,omitempty"`
	Exclude     []string          `yaml:"exclude,omitempty"`
	Webhooks    []string          `yaml:"webhooks,omitempty"`
	Effects     *yaml.Node        `yaml:"effects,omitempty"`
	LikelyReads bool              `yaml:"accept-likely-reads,omitempty"`
	Credentials credentialKeys    `yaml:"credentials,omitempty"`
	Policy      *yaml.Node        `yaml:"policy,omitempty"`
	Folders     map[string]string `yaml:",inline"`
}

type credentialKeys struct{ Params []string }

// Configuration returns a tangram-gen.yaml with one source. Empty settings are left out.
func Configuration(name string, s Settings) ([]byte, error) {
	o := s.Options
	source := sourceKeys{
		Source: filepath.ToSlash(s.Source), Overlays: o.Overlays, RefRoot: o.RefRoot, RemoteRefs: o.RemoteRefs, FetchPkl: o.FetchPkl,
		Include: o.Include, Exclude: o.Exclude, Webhooks: o.Webhooks, Effects: effectsNode(o.Effects), LikelyReads: o.AcceptLikelyReads,
		Credentials: credentialKeys{o.CredentialParams}, Policy: policyNode(s.Policy), Folders: s.Folders,
	}
	if loader.IsURL(s.Source) {
		source.Source, source.SHA256, _ = strings.Cut(s.Source, loader.PinMark)
	}
	sources, err := yaml.Dump(map[string]any{"sources": map[string]any{name: source}}, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	text := "# Read by `tangram-gen generate`. Paths are relative to this file.\nversion: 1\n" + string(sources)
	if s.Policy.IsZero() {
		text += "    # Calls are read-only until you permit more:\n    # policy:\n    #   permit: [Resource.Action]\n"
	}
	return []byte(text), err
}

// policyNode writes as permitted what is both allowed and confirmed.
func policyNode(p ir.Policy) *yaml.Node {
	if p.IsZero() {
		return nil
	}
	without := func(patterns, others []string) []string {
		return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return slices.Contains(others, pattern) })
	}
	allowed := without(p.Allow, p.Confirmed)
	keys := struct {
		Allow     []string  `json:"allow,omitempty"`
		Confirmed []string  `json:"confirmed,omitempty"`
		Deny      []string  `json:"deny,omitempty"`
		Only      *[]string `json:"only,omitempty"`
		Permit    []string  `json:"permit,omitempty"`
		Reveal    []string  `json:"reveal,omitempty"`
		ir.Scope
	}{Allow: allowed, Confirmed: without(p.Confirmed, p.Allow), Deny: p.Deny, Permit: without(p.Allow, allowed), Reveal: p.Reveal}
	if len(p.Only) > 0 {
		only := append([]string{}, p.Only[0]...) // not null
		keys.Only = &only
	}
	if len(p.Scopes) > 0 {
		keys.Scope = p.Scopes[0]
	}
	var document yaml.Node
	_ = yaml.Unmarshal(ir.Marshal(keys), &document) // JSON is YAML, and a node keeps every digit
	return inBlockStyle(document.Content[0])
}

func inBlockStyle(n *yaml.Node) *yaml.Node {
	n.Style = 0
	for _, child := range n.Content {
		inBlockStyle(child)
	}
	return n
}

// effectsNode keeps the rules in order, since the last that matches wins, and only the last for each pattern.
func effectsNode(rules []loader.EffectRule) *yaml.Node {
	if len(rules) == 0 {
		return nil
	}
	text := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value} }
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for i, rule := range rules {
		if !slices.ContainsFunc(rules[i+1:], func(later loader.EffectRule) bool { return later.Pattern == rule.Pattern }) {
			mapping.Content = append(mapping.Content, text(rule.Pattern), text(string(rule.Effect)))
		}
	}
	return mapping
}

// GenerateFile returns a new file for dir that holds a go:generate line. Its
// name is empty if a file there already has one for tangram-gen.
func GenerateFile(dir string) (name string, data []byte) {
	absolute, _ := filepath.Abs(dir) // without it the package has the fallback name
	pkg := packageName(filepath.Base(absolute))
	entries, _ := os.ReadDir(dir) // writing says what is wrong
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		source, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		if runsConfiguration(source) {
			return "", nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly)
		if err == nil && !bytes.Contains(source, []byte("//go:build ignore")) && !bytes.Contains(source, []byte("//go:build tools")) {
			pkg = strings.TrimSuffix(file.Name.Name, "_test")
		}
	}
	for name = "generate.go"; slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); {
		name = "tangram_" + name
	}
	return name, fmt.Appendf(nil, "package %s\n\n//go:generate %s generate\n", pkg, invocation(absolute))
}

func runsConfiguration(source []byte) bool {
	for line := range strings.Lines(string(source)) {
		if strings.HasPrefix(line, "//go:generate ") && strings.HasSuffix(strings.TrimSpace(line), "tangram-gen generate") {
			return true
		}
	}
	return false
}

func packageName(folder string) string {
	name := strings.ToLower(strings.Join(strings.FieldsFunc(folder, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), ""))
	if !token.IsIdentifier(name) || name == "main" { // a main package would need a main function
		return "api"
	}
	return name
}

// invocation prefers the version that the enclosing module pins as a tool.
func invocation(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if module, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if bytes.Contains(module, []byte("/cmd/tangram-gen")) {
				return "go tool tangram-gen"
			}
			break
		}
	}
	return "tangram-gen"
}
