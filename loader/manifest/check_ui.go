package manifest

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

var slugPattern = pattern(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`)

func (l *loader) checkUI() {
	names := set{}
	if !l.eachObject(l.ui.get("components"), "ui.component", func(c value) { l.checkComponent(c, names) }) {
		return
	}
	deployment := l.ui.get("deployment")
	if root := deployment.get("rootComponent"); deployment.text("mode") == "UIComponent" && root.Node != nil && !names[root.Text] {
		l.fail(root, "ui.root_component", "there is no component %q; declare it in components", root.Text)
	}
	l.checkStatic(l.ui.get("logo"))
	icons := l.ui.get("resourceTypeIcons")
	for icon := range icons.Members() {
		l.checkStatic(icons.get(icon.Key))
	}
}

func (l *loader) checkComponent(c value, names set) {
	name, kind := c.text("name"), c.text("kind")
	if !slugPattern().MatchString(name) {
		l.fail(c.child("name"), "ui.component_name", "the component name %q must be lower-case letters and digits, with dashes between", name)
		return
	}
	if names.seenBefore(name) {
		l.fail(c.child("name"), "ui.component_duplicate", "the component %q is declared twice; remove or rename one", name)
	}
	switch {
	case kind != "declarative" && kind != "sandboxed":
		l.fail(c.child("kind"), "ui.component_kind", `the kind %q must be "declarative" or "sandboxed"`, kind)
	case kind == "declarative" && !c.has("spec"):
		l.fail(c, "ui.component_spec", "the declarative component %q needs a spec", name)
	case kind == "sandboxed" && !c.has("entry"):
		l.fail(c, "ui.component_entry", "the sandboxed component %q needs an entry", name)
	}
	entry := c.get("entry")
	l.checkArtifact(entry)
	l.checkArtifact(c.get("spec"))
	file, inFolder := strings.CutPrefix(entry.Str(), "components/"+name+"/")
	if kind == "sandboxed" && entry.Is(tree.String) && (!inFolder || file == "" || strings.Contains(file, "/")) {
		l.fail(entry, "ui.component_entry_shape", "entry must be a file directly in components/%s/", name)
	}
}

func (l *loader) checkStatic(path value) {
	if path.Is(tree.String) && !strings.HasPrefix(path.Text, "static/") {
		l.fail(path, "ui.static_path", "%q must be under static/; move it there", path.Text)
	}
	l.checkArtifact(path)
}

func (l *loader) checkArtifact(path value) {
	switch {
	case !path.Is(tree.String):
	case escapes(path.Text):
		l.fail(path, "path.traversal", "%q leads outside manifests/ui/; move the file there", path.Text)
	case !l.isFile("manifests/ui/" + path.Text):
		l.fail(path, "path.missing", "there is no file %q in manifests/ui/; add it, or correct the path", path.Text)
	}
}

// component returns the first component for which match holds.
func (l *loader) component(match func(name string) bool) value {
	for c := range l.ui.get("components").items() {
		if match(c.text("name")) {
			return c
		}
	}
	return value{}
}
