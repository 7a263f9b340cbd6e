package skill

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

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
		page = fmt.Appendf(page, "- %s (%s): %s\n", code(t.Ref()), m.standing(t), cmp.Or(markdown(search.Summary(t), 200), "no summary"))
		page = fmt.Appendf(page, "  %s%s\n", code(t.Binding.Route()), requirements(t.Binding))
	}
	return page
}

func (m manual) standing(t ir.Target) string {
	standing := string(t.Action.Effect)
	if m.policy.decide(t) != ir.Allowed {
		standing += ", not permitted"
	}
	if t.Binding.Deprecated {
		standing += ", deprecated"
	}
	return standing
}

func requirements(b *ir.Binding) string {
	names := required(b)
	if len(names) == 0 {
		return ""
	}
	for i, name := range names {
		names[i] = code(name)
	}
	return " needs " + strings.Join(names, ", ")
}
