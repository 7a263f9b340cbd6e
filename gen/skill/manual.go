package skill

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

//go:embed SKILL.md.tmpl
var instructions string

// A manual is the part of a skill that an agent reads.
type manual struct {
	g         *ir.Graph // what is [visible]
	name      string
	policy    *gen.AgentPolicy
	resources []*resource
}

func (m manual) files() ([]gen.File, error) {
	page, err := m.instructions()
	files := []gen.File{
		{Path: "SKILL.md", Data: page},
		{Path: "agents/openai.yaml", Data: m.codexInterface()},
		{Path: "references/tools.md", Data: m.contents()},
	}
	if len(m.policy.Scopes) > 0 {
		files = append(files, gen.File{Path: scopePage, Data: m.limitsPage()})
	}
	for _, r := range m.resources {
		files = append(files, gen.File{Path: "references/" + r.file, Data: m.reference(r)})
	}
	return files, err
}

// instructions fills SKILL.md. Every value is the generator's own, or has
// passed safeText or isPlain.
func (m manual) instructions() ([]byte, error) {
	values := map[string]any{
		"Name": m.name, "Title": m.title(80), "Description": m.description(),
		"Policy": m.policyInWords(), "Backend": m.backend(), "Variables": listVariables(describe.CredentialVariables(m.g)), "Settings": m.settings(), "Files": m.policy.Files != "",
		"Runnable": m.g.Requirements.Backend == "service", "Scoped": len(m.policy.Scopes) > 0, "ScopePage": scopePage,
		"Profile": m.policy.Profile, "Query": "what to do", "Ref": "REF", "Input": "{}",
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
	return cmp.Or(safeText(m.g.Package.Title, size), shorten(m.name, size))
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
	about := safeText(m.g.Package.Description, 200)
	if about != "" {
		about = string(model.Text(about).Sentence()) + " "
	}
	return fmt.Sprintf("Calls %s. %sUse it when a task needs to %s data there, such as: %s.",
		m.title(80), about, verb, strings.TrimRight(safeText(strings.Join(topics, ", "), 400), ".,"))
}

// count returns how many of the reads, or of the mutations, meet a decision.
func (m manual) count(d ir.Decision, mutations bool) (n int) {
	for t := range m.g.Targets() {
		if (t.Action.Effect != ir.Stateless) == mutations && m.policy.Decide(t) == d {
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
		return fmt.Sprintf("%d of %d", n, n+m.count(ir.Denied, mutations)+m.count(ir.ConfirmationRequired, mutations))
	}
	if m.count(ir.Allowed, true) == 0 {
		return "This skill is read-only. Reads allowed: " + share(false) + ". Every action that changes something is refused."
	}
	return "Reads allowed: " + share(false) + ". Actions that change something allowed: " + share(true) + ". A search result's `policy` is `allow` for those."
}

// backend says where calls go by default, or is empty if nowhere.
func (m manual) backend() string {
	address := m.policy.Backend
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

func (m manual) settings() string {
	var names []string
	for _, setting := range describe.Settings(m.g) {
		names = append(names, setting.Env)
	}
	return listVariables(names)
}

func listVariables(names []string) string {
	const limit = 8
	if len(names) > limit {
		return codeList(names[:limit]) + ", and others that `inspect` lists"
	}
	return codeList(names)
}

func codeList(names []string) string {
	spans := make([]string, len(names))
	for i, name := range names {
		spans[i] = code(name)
	}
	return strings.Join(spans, ", ")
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
	least := math.MaxInt
	for t := range m.g.Targets() {
		if t.Action.Effect != ir.Stateless || t.Binding.Deprecated || cost(t) >= least || m.policy.Decide(t) != ir.Allowed {
			continue
		}
		if isPlain(t.Key()) && !slices.ContainsFunc(required(t.Binding), func(name string) bool { return !isPlain(name) }) {
			best, least, found = t, cost(t), true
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
		ir.Marshal(m.title(64)), ir.Marshal("Find and call actions of "+m.title(39)),
		ir.Marshal("Use $"+m.name+" to find the right action and call it."))
}

// A resource has a page of its own under references.
type resource struct {
	name, description string
	file              string
	targets           []ir.Target
}

func resourcesOf(g *ir.Graph) []*resource {
	var all []*resource
	byName, users := map[string]*resource{}, map[string]int{}
	for t := range g.Targets() {
		name := t.Action.Resource
		if byName[name] == nil {
			byName[name] = &resource{name: name, file: Name(strings.Join(words.Split(name), " "))}
			all = append(all, byName[name])
			users[byName[name].file]++
		}
		byName[name].targets = append(byName[name].targets, t)
	}
	for _, declared := range g.Resources {
		if r := byName[declared.Name]; r != nil {
			r.description = declared.Description
		}
	}
	for _, r := range all {
		if r.file == "" || users[r.file] > 1 {
			r.file = strings.TrimPrefix(fmt.Sprintf("%s-%.4x", r.file, sha256.Sum256([]byte(r.name))), "-")
		}
		// The suffix keeps a resource from being named as a Windows device, or as a file that agents obey.
		r.file = "resources/" + r.file + "-actions.md"
	}
	return all
}

func (m manual) contents() []byte {
	page := fmt.Appendf(nil, "# Resources\n\nPackage %s, digest %s. Each page lists one resource's actions; the runner's `search` is quicker when you know what you want to do.\n\n",
		code(m.g.Package.ID), code(m.g.Package.Digest))
	page = append(page, "| Resource | Actions | About |\n|---|---|---|\n"...)
	for _, r := range m.resources {
		page = fmt.Appendf(page, "| [%s](%s) | %d | %s |\n", markdown(r.name, 100), r.file, len(r.targets), markdown(r.description, 100))
	}
	return page
}

func (m manual) reference(r *resource) []byte {
	page := fmt.Appendf(nil, "# Actions of %s\n\n", code(r.name))
	if about := markdown(r.description, 400); about != "" {
		page = fmt.Appendf(page, "About: %s\n\n", about)
	}
	page = append(page, "The runner's `inspect REF` gives all of an action's inputs.\n\n"...)
	for _, t := range r.targets {
		page = fmt.Appendf(page, "- %s (%s): %s\n", code(t.Ref()), m.labels(t), cmp.Or(markdown(search.Summary(t), 200), "no summary"))
		page = fmt.Appendf(page, "  %s%s\n", code(t.Binding.Route()), requirements(t.Binding))
		if examples := describe.InputExamples(m.g, t.Binding, 200); len(examples) > 0 {
			page = fmt.Appendf(page, "  Example values: %s\n", codeList(examples))
		}
	}
	return page
}

func (m manual) labels(t ir.Target) string {
	labels := string(t.Action.Effect)
	if m.policy.Decide(t) != ir.Allowed {
		labels += ", not permitted"
	}
	if t.Binding.Deprecated {
		labels += ", deprecated"
	}
	return labels
}

func requirements(b *ir.Binding) string {
	names := required(b)
	if len(names) == 0 {
		return ""
	}
	return " needs " + codeList(names)
}

// safeText returns text that is safe inside a line of SKILL.md, cut to about size
// characters. Hosts run, substitute or attach what follows "!", "$" and "@",
// whatever Markdown's escapes say, and end front matter at any "---", so only
// words and plain punctuation pass.
func safeText(text string, size int) string {
	kept := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(".,;:'’()/+%?-、。", r) {
			return r
		}
		return ' '
	}, model.Text(text).Line())
	for strings.Contains(kept, "--") {
		kept = strings.ReplaceAll(kept, "--", "-")
	}
	return shorten(strings.Join(strings.Fields(kept), " "), size)
}

// shorten cuts text to at most size characters, after a sentence or a word if it can.
func shorten(text string, size int) string {
	if utf8.RuneCountInString(text) <= size {
		return text
	}
	text = string([]rune(text)[:size-len("...")])
	if end := strings.LastIndex(text, ". "); end > len(text)/3 {
		return text[:end+1]
	}
	if end := strings.LastIndexByte(text, ' '); end > len(text)/2 {
		text = text[:end]
	}
	return text + "..."
}

// isPlain reports whether a name can stand as it is in a shell command and in SKILL.md.
func isPlain(name string) bool {
	return name != "" && name[0] != '-' && !strings.Contains(name, "--") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/:", r)
	})
}

// code returns a name as a code span that it cannot leave.
func code(name string) string {
	return "`" + strings.Map(func(r rune) rune {
		if r == '`' || !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, name) + "`"
}

// markdown returns prose for a line of a reference page.
func markdown(text string, size int) string {
	return model.Text(shorten(model.Text(text).Line(), size)).Markdown()
}
