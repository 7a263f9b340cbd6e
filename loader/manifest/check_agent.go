package manifest

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

var (
	toolNamePattern  = pattern(`^[a-z][a-z0-9_]*$`)
	privilegePattern = pattern(`^[A-Za-z][A-Za-z0-9_]*:[A-Za-z*][A-Za-z0-9_*]*$`)
	appIDPattern     = pattern(`^[A-Za-z0-9._-]+/[A-Za-z0-9._-]+$`)
)

func (l *loader) checkAgent() {
	if l.agent.Node == nil {
		l.fail(l.agent, "agent.spec_missing", "an Agent needs this file; add one that amends @tangram-app-manifest/agent.pkl")
		return
	}
	if l.agent.blank("systemPrompt") {
		l.warn(l.agent.get("systemPrompt"), "agent.system_prompt", "systemPrompt is blank; tell the agent what it is for")
	}
	if llm := l.agent.get("defaultLlm"); llm.blank("provider") || llm.blank("model") {
		l.fail(llm, "agent.default_llm", "defaultLlm needs a provider and a model")
	}
	tools, skills := set{}, set{}
	l.eachObject(l.agent.get("tools"), "agent.tool", func(tool value) { l.checkTool(tool, tools) })
	l.eachObject(l.agent.get("skills"), "agent.skill", func(skill value) { l.checkSkill(skill, skills) })
}

// eachObject checks the items of a list of objects, and reports whether it is
// a list. The code is that of an item; the list's own is its plural.
func (l *loader) eachObject(list value, code string, check func(value)) bool {
	_, noun, _ := strings.Cut(code, ".")
	if !list.empty() && !list.Is(tree.Array) {
		l.fail(list, code+"s", "%ss must be a list", noun)
		return false
	}
	for item := range list.items() {
		if item.Is(tree.Object) {
			check(item)
		} else {
			l.fail(item, code, "a %s must be an object", noun)
		}
	}
	return true
}

func (l *loader) checkTool(tool value, names set) {
	name := tool.text("name")
	if !toolNamePattern().MatchString(name) {
		l.fail(tool.child("name"), "agent.tool_name", "the tool name %q must be a lower-case letter, then such letters, digits or _", name)
	} else if names.seenBefore(name) {
		l.fail(tool.child("name"), "agent.tool_duplicate", "the tool %q is declared twice; remove or rename one", name)
	}
	if tool.blank("description") {
		l.fail(tool.child("description"), "agent.tool_description", "the tool %q has no description; say what it does", name)
	}
	if tool.has("requiredPrivilege") && !privilegePattern().MatchString(tool.text("requiredPrivilege")) {
		l.fail(tool.child("requiredPrivilege"), "agent.tool_privilege", `requiredPrivilege must look like "Order:Read"`)
	}
	if !tool.has("requiresConfirmation") {
		l.warn(tool, "agent.tool_confirmation", "the tool %q will ask for confirmation; set requiresConfirmation to say whether it should", name)
	}
	if tool.has("defaultBinding") {
		l.checkToolBinding(tool.child("defaultBinding"))
	}
}

func (l *loader) checkToolBinding(b value) {
	if !b.Is(tree.Object) {
		l.fail(b, "agent.binding", "defaultBinding must be an AppAction, an HttpEndpoint or a Builtin")
		return
	}
	switch kind := b.text("kind"); kind {
	case "AppAction":
		if !appIDPattern().MatchString(b.text("app")) {
			l.fail(b.child("app"), "agent.binding_app", `app must look like "com.example/orders"`)
		}
		if b.blank("action") {
			l.fail(b.child("action"), "agent.binding_action", `action is blank; name one, such as "Order.List"`)
		}
	case "HttpEndpoint":
		if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, strings.ToUpper(b.text("method"))) {
			l.fail(b.child("method"), "agent.binding_method", "method must be GET, POST, PUT, PATCH or DELETE")
		}
		if scheme, _ := splitURL(b.text("url")); scheme != "http" && scheme != "https" {
			l.fail(b.child("url"), "agent.binding_url", "url must be an http or https URL")
		}
	case "Builtin":
		if b.blank("name") {
			l.fail(b.child("name"), "agent.binding_builtin", "name is blank; name the built-in tool")
		}
	default:
		l.fail(b.child("kind"), "agent.binding_kind", "the kind %q must be AppAction, HttpEndpoint or Builtin", kind)
	}
}

func (l *loader) checkSkill(skill value, seen set) {
	for _, key := range []string{"name", "version"} {
		if skill.blank(key) {
			l.fail(skill.child(key), "agent.skill_"+key, "the skill's %s is blank; give it one", key)
		}
	}
	name, version := skill.Get("name"), skill.Get("version")
	if name.Is(tree.String) && version.Is(tree.String) && seen.seenBefore(name.Text+"\x00"+version.Text) {
		l.fail(skill.child("name"), "agent.skill_duplicate", "the skill %s@%s is listed twice; remove one", name.Text, version.Text)
	}
}
