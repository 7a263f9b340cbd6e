package manifest

import "strings"

const (
	mapToOperation = "openApiMapping, with an operation that does the work"
	declareActions = "actions that are mapped to operations"
)

// oldSpellings pairs what an error says of an earlier schema with what took its place.
var oldSpellings = []struct{ sign, old, current string }{
	{"core.pkl", "core.pkl", "@tangram-app-manifest/manifest.pkl, resources.pkl, connector.pkl, integration.pkl or ui.pkl"},
	{"resource-types.pkl", "resource-types.pkl", "@tangram-app-manifest/resources.pkl"},
	{"app-package.pkl", "app-package.pkl", "app.pkl and api/resources.pkl"},
	{`"NativeApp"`, "NativeApp", `"App"`},
	{`"PlatformApp"`, "PlatformApp", `"App"`},
	{`"ConnectorApp"`, "ConnectorApp", `"Connector"`},
	{"`NATIVE_APP_TYPE`", "NATIVE_APP_TYPE", "APP_TYPE"},
	{"`CONNECTOR_APP_TYPE`", "CONNECTOR_APP_TYPE", "CONNECTOR_TYPE"},
	{"`AGENT_APP_TYPE`", "AGENT_APP_TYPE", "AGENT_TYPE"},
	{"`Template`", "Template", "connector.HeaderTemplate"},
	{"type `ResourceType`", "manifest.ResourceType", "resources.ResourceType"},
	{"`index`", "index", `an index inside path, as in "names[0]"`},
	{"`surface`", "surface", "presentation"},
	{"`ActionSurface`", "ActionSurface", "presentation, with a CardPresentation or the like"},
	{"`sqlMapping`", "sqlMapping", mapToOperation},
	{"`handlerMapping`", "handlerMapping", mapToOperation},
	{"`SqlActionParam`", "SqlActionParam", mapToOperation},
	{"`sqlTable`", "sqlTable", declareActions},
	{"`instanceKey`", "instanceKey", "resourceId in each action's mapping"},
	{"`includeCrud`", "includeCrud", declareActions},
	{"`ActionBinding`", "ui.ActionBinding", "window.tangram.performAction in the component"},
}

// replacementFor returns a remark on the old spelling that caused an error, or "".
func replacementFor(message string) string {
	for _, s := range oldSpellings {
		if strings.Contains(message, s.sign) {
			return " (" + s.old + " is from an older schema; use " + s.current + ")"
		}
	}
	return ""
}

// checkOldFields warns of old fields in an untyped manifest, which Tangram ignores.
func (l *loader) checkOldFields() {
	for t := range l.types.items() {
		l.warnOfOld(t, "sqlTable", "instanceKey", "includeCrud")
	}
	for a := range l.actions() {
		l.warnOfOld(a.value, "surface", "sqlMapping", "handlerMapping")
		for _, m := range a.mappings() {
			for _, e := range extractors(m) {
				l.warnOfOld(e, "index")
			}
		}
	}
	for c := range l.ui.get("components").items() {
		bindings := c.get("spec").get("bindings")
		for b := range bindings.Members() {
			if b.Get("type").Str() == "action" {
				l.warnOfSpelling(bindings.get(b.Key), "ui.ActionBinding")
			}
		}
	}
}

func (l *loader) warnOfOld(v value, keys ...string) {
	for _, key := range keys {
		if v.has(key) {
			l.warnOfSpelling(v.about(key), key)
		}
	}
}

func (l *loader) warnOfSpelling(v value, old string) {
	for _, s := range oldSpellings {
		if s.old == old {
			l.warn(v, "manifest.old_spelling", "%s is from an older schema, and is ignored; use %s", old, s.current)
		}
	}
}
