package openapi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A choice is a oneOf or anyOf list, or a discriminated parent's heirs, without
// the options that only admit null or "".
type choice struct {
	holder    site
	list      *tree.Node
	options   []site
	exclusive bool
	orNull    bool
	orBlank   bool
}

func (l *lowerer) choicesOf(s site) []choice {
	if l.ignoresSiblings(s.node) {
		return nil
	}
	var choices []choice
	for m := range s.node.Members() {
		if (m.Key == "oneOf" || m.Key == "anyOf") && m.Len() > 0 {
			choices = append(choices, l.choice(s, m))
		}
	}
	return choices
}

func (l *lowerer) choice(holder site, list *tree.Node) choice {
	c := choice{holder: holder, list: list, exclusive: list.Key == "oneOf"}
	var set []site // aside: null and ""
	targets := map[*tree.Node]bool{}
	var add func(list *tree.Node)
	add = func(list *tree.Node) {
		for node := range list.Elements() {
			option := site{node: node, at: holder.at.withLeaf(holder.at.leaf)}
			switch target := l.follow(node); {
			case node.Len() == 1 && node.Get(list.Key).Len() > 0:
				add(node.Get(list.Key))
			case onlyAdmitsNull(target) || marksNullable(node, list):
				c.orNull, set = true, append(set, option)
			case onlyAdmitsBlank(target):
				c.orBlank, set = true, append(set, option)
			case node.Len() > 1 || !targets[target]:
				targets[target] = true
				c.options = append(c.options, option)
			}
		}
	}
	add(list)
	if len(c.options) == 0 && len(set) > 0 {
		c.options = set[:1]
	}
	return c
}

func onlyAdmitsNull(node *tree.Node) bool {
	names, values := typeNames(node), enumValues(node)
	return len(names) == 1 && isNullName(names[0]) || len(values) == 1 && values[0].Is(tree.Null) ||
		node.Len() == 1 && isNullable(node)
}

// marksNullable recognises `anyOf: [$ref, {type: object, nullable: true}]`,
// which is how OpenAPI 3.0, having no null type, makes a reference nullable.
func marksNullable(node, list *tree.Node) bool {
	return list.Len() == 2 && refOf(&list.Items[0]) != nil &&
		node.Len() == 2 && isNullable(node) && node.Get("type").Str() == "object"
}

func onlyAdmitsBlank(node *tree.Node) bool {
	values := enumValues(node)
	return len(values) == 1 && values[0].Is(tree.String) && values[0].Text == ""
}

// A discriminator names the property that tells options apart.
type discriminator struct {
	property string
	mapping  []mapped
}

type mapped struct {
	tag    string
	target site
}

func (l *lowerer) discriminatorOf(node *tree.Node) discriminator {
	written := node.Get("discriminator")
	d := discriminator{property: cmp.Or(written.Get("propertyName").Str(), written.Str())}
	for m := range written.Get("mapping").Members() {
		target := l.definition(m.Text)
		if target.node == nil && strings.ContainsAny(m.Text, "#/.") {
			target = l.target(m)
		}
		if target = l.followSite(target); target.node != nil {
			d.mapping = append(d.mapping, mapped{m.Key, target})
		}
	}
	return d
}

// inheritance returns the choice among the schemas that extend a discriminated
// parent, if the conjunction is one. An heir does not inherit the choice.
func (l *lowerer) inheritance(c *conjunction) (choice, bool) {
	if len(c.choices) > 0 || len(c.facets) == 0 {
		return choice{}, false
	}
	parent := c.facets[len(c.facets)-1]
	d := l.discriminatorOf(parent.node)
	if parent.bare || !parent.at.declared || d.property == "" {
		return choice{}, false
	}
	found := choice{holder: parent, list: parent.node.Get("discriminator")}
	seen := map[*tree.Node]bool{}
	add := func(s site) {
		if !seen[s.node] && !c.has(s.node) {
			seen[s.node] = true
			found.options = append(found.options, s)
		}
	}
	for _, m := range d.mapping {
		add(m.target)
	}
	for pending := slices.Clone(l.heirsOf(parent.node)); len(pending) > 0; pending = pending[1:] {
		if heir := pending[0]; !seen[heir.node] && !c.has(heir.node) {
			add(heir)
			pending = append(pending, l.heirsOf(heir.node)...)
		}
	}
	return found, len(found.options) > 0
}

func (l *lowerer) heirsOf(base *tree.Node) []site {
	if l.heirs == nil {
		l.heirs = map[*tree.Node][]site{}
		for named := range l.definitions().Members() {
			heir := l.followSite(l.definition(named.Key))
			for member := range heir.node.Get("allOf").Elements() {
				if ref := refOf(member); ref != nil {
					parent := l.follow(member)
					l.heirs[parent] = append(l.heirs[parent], heir)
				}
			}
		}
	}
	return l.heirs[base]
}
