package manifest

import (
	"iter"
	"slices"
	"strings"
)

func (l *loader) checkTypes() {
	names := set{}
	for t := range l.types.items() {
		name := t.text("name")
		if names.seenBefore(name) {
			l.fail(t.child("name"), "resource_type.duplicate", "the type %q is declared twice; remove or rename one", name)
		}
		if t.get("versions").empty() {
			l.fail(t.child("versions"), "resource_type.versions", "the type %q has no versions; declare one", name)
			continue
		}
		versions := set{}
		for v := range t.get("versions").items() {
			if versions.seenBefore(v.text("version")) {
				l.fail(v.child("version"), "resource_version.duplicate", "%s has the version %q twice; remove or rename one", name, v.text("version"))
			}
			l.checkVersion(name, v)
		}
		if active := t.text("activeVersion"); !versions[active] {
			l.fail(t.get("activeVersion"), "resource_type.active_version", "%s has no version %q; name one of its versions", name, active)
		}
	}
}

func (l *loader) checkVersion(typeName string, v value) {
	if v.get("actions").empty() {
		l.warn(v.child("actions"), "resource_version.actions", "version %q of %s has no actions; declare some", v.text("version"), typeName)
	}
	actions, roles := set{}, set{}
	for a := range v.get("actions").items() {
		ref := typeName + "." + a.text("name")
		if actions.seenBefore(ref) {
			l.fail(a.child("name"), "action.duplicate", "the action %s is declared twice; remove or rename one", ref)
		}
		if a.blank("doc") {
			l.warn(a.child("doc"), "action.doc", "%s has no doc; say what it does, since agents choose by it", ref)
		}
		if !a.has("effect") {
			l.fail(a.child("effect"), "action.effect", "%s has no effect; set it to Stateless, Reversible or Irreversible", ref)
		}
		if !a.has("idempotent") {
			l.fail(a.child("idempotent"), "action.idempotent", "%s does not say whether it is idempotent; set that to true or false", ref)
		}
	}
	for r := range v.get("presetRoles").items() {
		if roles.seenBefore(r.text("name")) {
			l.fail(r.child("name"), "resource_role.duplicate", "%s has the role %q twice; remove or rename one", typeName, r.text("name"))
		}
	}
}

// An action is one of any version of any type.
type action struct {
	value
	resource, version value
}

func (l *loader) actions() iter.Seq[action] {
	return func(yield func(action) bool) {
		for t := range l.types.items() {
			for v := range t.get("versions").items() {
				for a := range v.get("actions").items() {
					if !yield(action{a, t, v}) {
						return
					}
				}
			}
		}
	}
}

func (a action) ref() string { return a.resource.text("name") + "." + a.text("name") }

// callable reports whether the action belongs in the graph.
func (a action) callable() bool {
	return a.version.text("version") == a.resource.text("activeVersion") && a.mappings() != nil
}

// mappings returns the action's mappings under the path that Tangram gives them all.
func (a action) mappings() []value {
	var all []value
	if a.has("openApiMapping") {
		all = append(all, a.get("openApiMapping"))
	}
	all = slices.AppendSeq(all, a.get("openApiMappings").items())
	for i := range all {
		all[i].path = resourcesFile + "#" + a.resource.text("name") + "." + a.version.text("version") + "." + a.text("name")
	}
	return all
}

var wellKnownPrivileges = []string{"Describe", "Read", "Write", "Create", "Delete", "Admin", "Execute"}

// privilege returns the declared privilege, or the one the action is named after, or "".
func (a action) privilege() string {
	if name := a.text("name"); !a.has("privilege") && slices.Contains(wellKnownPrivileges, name) {
		return name
	}
	return a.text("privilege")
}

// checkNames refuses the names from which no graph can be built. Tangram calls
// such a package valid, and then fails to build it.
func (l *loader) checkNames() {
	for _, key := range []string{"group", "name"} {
		if strings.Contains(l.app.text(key), "/") {
			l.fail(l.app.get(key), "application.id", `the %s holds a "/", which separates group from name; remove it`, key)
		}
	}
	owners := map[string]string{}
	for a := range l.actions() {
		if !a.callable() {
			continue
		}
		resource := a.resource.text("name")
		if owner, taken := owners[a.ref()]; taken && owner != resource {
			l.fail(a.child("name"), "action.id", "the types %q and %q both give the id %s; rename one action", owner, resource, a.ref())
		} else if resource == "" || a.text("name") == "" {
			l.fail(a.child("name"), "action.id", "%q lacks a name on one side of its dot; name the type and the action", a.ref())
		}
		owners[a.ref()] = resource
	}
}

// checkPermissions warns of a permission that grants nothing, which is most often a typo.
func (l *loader) checkPermissions() {
	known := set{"*": true}
	for _, privilege := range wellKnownPrivileges {
		known[privilege] = true
	}
	// A role on a scope also covers the types inside it, so any action counts.
	for a := range l.actions() {
		known[a.text("name")], known[a.privilege()] = true, true
		for extra := range a.get("additionalPrivileges").items() {
			known[extra.text("privilege")] = true
		}
	}
	for t := range l.types.items() {
		if t.has("superType") { // whose actions another package may declare
			continue
		}
		for v := range t.get("versions").items() {
			for r := range v.get("presetRoles").items() {
				l.checkRole(r, known)
			}
		}
	}
}

func (l *loader) checkRole(role value, known set) {
	for p := range role.get("permissions").items() {
		if !known[p.Text] {
			l.warn(p, "resource_role.permission", "the role %q grants %q, which is no action or privilege here; correct or remove it",
				role.text("name"), p.Text)
		}
	}
}
