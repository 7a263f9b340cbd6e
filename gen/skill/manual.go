package skill

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/internal/report"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

//go:embed SKILL.md.tmpl
var instructions string

// A manual is the part of a skill that an agent reads.
type manual struct {
	g         *ir.Graph
	name      string
	policy    *policy
	resources []*resource
}

func (m manual) files() ([]gen.File, error) {
	page, err := m.instructions()
	files := []gen.File{
		{Path: "SKILL.md", Data: page},
		{Path: "agents/openai.yaml", Data: m.codexInterface()},
		{Path: "references/tools.md", Data: m.contents()},
	}
	for _, r := range m.resources {
		files = append(files, gen.File{Path: "references/" + r.file, Data: m.reference(r)})
	}
	return files, err
}

// instructions fills SKILL.md. Every value is the generator's own, or has
// passed inert or isPlain.
func (m manual) instructions() ([]byte, error) {
	values := map[string]any{
		"Name": m.name, "Title": m.title(80), "Description": m.description(),
		"Policy": m.policyInWords(), "Backend": m.backend(), "Variables": m.variables(), "Settings": m.settings(), "Files": m.policy.files != "",
		"Runnable": m.g.Requirements.Backend == "service",
		"Query":    "what to do", "Ref": "REF", "Input": "{}",
	}
	if t, ok := m.example(); ok {
		values["Ref"], values["Input"] = t.Action.Ref(), exampleInput(t.Binding)
		values["Query"] = strings.Join(words.Split(t.Action.Name+" "+t.Action.Resource), " ")
	}
	page, err := template.New("").Option("missingkey=error").Parse(instructions)
	if err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	err = page.Execute(&buf, values)
	return buf.Bytes(), err
}

func (m manual) title(size int) string {
	return cmp.Or(inert(m.g.Package.Title, size), shorten(m.name, size))
}

// description is all that a host knows when it decides to load the skill, so
// it names the largest resources.
func (m manual) description() string {
	const named = 20
	largest := slices.Clone(m.resources)
	slices.SortStableFunc(largest, func(a, b *resource) int { return cmp.Compare(len(b.targets), len(a.targets)) })
	var topics []string
	for _, r := range largest[:min(named, len(largest))] {
		topics = append(topics, strings.Join(words.Split(r.name), " "))
	}
	verb := "look up"
	if m.count(ir.Allowed, true) > 0 {
		verb = "look up or change"
	}
	about := inert(m.g.Package.Description, 200)
	if about != "" {
		about = string(model.Text(about).Sentence()) + " "
	}
	return fmt.Sprintf("Calls %s. %sUse it when a task needs to %s data there, such as: %s.",
		m.title(80), about, verb, strings.TrimRight(inert(strings.Join(topics, ", "), 400), ".,"))
}

// count returns how many of the reads, or of the mutations, meet a decision.
func (m manual) count(d ir.Decision, mutations bool) (n int) {
	for t := range m.g.Targets() {
		if (t.Action.Effect != ir.Stateless) == mutations && m.policy.decide(t) == d {
			n++
		}
	}
	return n
}

func (m manual) policyInWords() string {
	if m.g.Blocked() != "" {
		return "No action can be called from here, because the package needs what only the Tangram platform supplies. `search` and `inspect` still work."
	}
	share := func(mutations bool) string {
		n := m.count(ir.Allowed, mutations)
		return fmt.Sprintf("%d of %d", n, n+m.count(ir.Denied, mutations)+m.count(ir.Unconfirmed, mutations))
	}
	if m.count(ir.Allowed, true) == 0 {
		return "This skill is read-only. Reads allowed: " + share(false) + ". Every action that changes something is refused."
	}
	return "Reads allowed: " + share(false) + ". Actions that change something allowed: " + share(true) + ". A search result's `policy` is `allow` for those."
}

// backend says where calls go by default, or is empty if nowhere.
func (m manual) backend() string {
	address := m.policy.backend
	if servers := m.g.Servers; address == "" && len(servers) > 0 && !servers[0].Placeholder && isBaseURL(servers[0].URL) {
		address = servers[0].URL
	}
	switch {
	case address == "":
		return ""
	case isPlain(address):
		return code(address)
	}
	return "the API's own server"
}

func (m manual) variables() string {
	var names []string
	for _, credential := range report.Credentials(m.g) {
		names = append(names, credential.Env...)
	}
	return listVariables(names)
}

func (m manual) settings() string {
	var names []string
	for _, setting := range report.Settings(m.g) {
		names = append(names, setting.Env)
	}
	return listVariables(names)
}

func listVariables(all []string) string {
	const most = 8
	var names []string
	for _, name := range all {
		if name = code(name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		names = append(names[:most], "and others that `inspect` lists")
	}
	return strings.Join(names, ", ")
}

// example picks the plainest read that is allowed.
func (m manual) example() (best ir.Target, found bool) {
	cost := func(t ir.Target) int {
		n := len(t.Action.Ref()) + 100*len(required(t.Binding))
		if !strings.EqualFold(t.Action.Name, "list") {
			n += 50
		}
		return n
	}
	for t := range m.g.Targets() {
		plain := isPlain(t.Key()) && !slices.ContainsFunc(required(t.Binding), func(name string) bool { return !isPlain(name) })
		usable := t.Action.Effect == ir.Stateless && !t.Binding.Deprecated && m.policy.decide(t) == ir.Allowed
		if plain && usable && (!found || cost(t) < cost(best)) {
			best, found = t, true
		}
	}
	return best, found
}

func required(b *ir.Binding) (names []string) {
	for _, in := range b.Inputs {
		if in.Required {
			names = append(names, in.Name)
		}
	}
	return names
}

func exampleInput(b *ir.Binding) string {
	var members []string
	for _, name := range required(b) {
		members = append(members, `"`+name+`": "..."`)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// codexInterface is how Codex lists the skill. Its short description has 25 to 64 characters.
func (m manual) codexInterface() []byte {
	return fmt.Appendf(nil, "interface:\n  display_name: %s\n  short_description: %s\n  default_prompt: %s\n",
		compact(m.title(64)), compact("Find and call actions of "+m.title(39)),
		compact("Use $"+m.name+" to find the right action and call it."))
}
