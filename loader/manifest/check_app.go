package manifest

import (
	"io/fs"
	"slices"
	"strings"
)

func (l *loader) checkApp() {
	if version := l.app.text("manifestSpecVersion"); version != "v1" {
		l.warn(l.app.get("manifestSpecVersion"), "application.spec_version", `manifestSpecVersion is %q; only "v1" is known`, version)
	}
	identity := []string{"group", "name", "version"}
	if i := slices.IndexFunc(identity, l.app.blank); i >= 0 {
		l.fail(l.app.about(identity[i]), "application.identity", "%s is blank; a package needs a group, a name and a version", identity[i])
	}
	if l.app.blank("description") {
		l.warn(l.app.get("description"), "application.description", "the package has no description; add one for agents and catalogs")
	}
	if l.app.blank("category") {
		l.warn(l.app.get("category"), "application.category", "the package has no category; add one for catalogs")
	}
}

func (l *loader) checkConfig(list value) {
	names := set{}
	for f := range list.items() {
		name := f.text("name")
		if f.blank("name") {
			l.fail(f.about("name"), "config.name", "the field's name is blank; give it one")
		}
		if names.repeats(name) {
			l.fail(f.about("name"), "config.duplicate", "the field %q is declared twice; remove or rename one", name)
		}
		if f.blank("description") {
			l.fail(f.about("description"), "config.description", "the field %q has a blank description; say what it is for", name)
		}
	}
}

// checkAppType checks what only some types of package may or must have.
func (l *loader) checkAppType() {
	if l.appType() != "Agent" && l.exists(agentFile) {
		l.fail(l.file(agentFile).holding(l.agent.Node), "agent.spec_unexpected", `only an Agent has this file; remove it, or set appType to "Agent"`)
	}
	switch l.appType() {
	case "Agent":
		l.checkAgent()
		for _, path := range l.deployed(l.exists, "components.pkl", "helm_charts.pkl", "helm_chart_values.pkl", "source") {
			l.fail(l.file(path), "agent.deployment_forbidden", "an Agent deploys only dependencies and migrations; remove this")
		}
	case "Connector":
		children, _ := fs.ReadDir(l.fsys, "manifests/deployment")
		for _, child := range children {
			l.fail(l.file("manifests/deployment/"+child.Name()), "connector.deployment_forbidden", "a Connector deploys nothing; remove this")
		}
		l.checkConnector()
	default:
		if paths := l.deployed(l.isFile, "components.pkl", "dependencies.pkl", "helm_charts.pkl", "helm_chart_values.pkl"); paths != nil {
			l.warn(l.file("manifests/deployment/"), "deployment.not_validated",
				"only Tangram's platform checks %s; validate there before publishing", strings.Join(paths, ", "))
		}
	}
	if modules, _ := fs.Glob(l.fsys, "manifests/integrations/*.pkl"); modules != nil {
		l.warn(l.file("manifests/integrations/"), "integrations.not_validated",
			"only Tangram's platform checks integrations; validate there before publishing")
	}
}

// deployed returns the paths of those files of deployment/ that are present.
func (l *loader) deployed(present func(string) bool, names ...string) []string {
	var paths []string
	for _, name := range names {
		if path := "manifests/deployment/" + name; present(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
