package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A choice is a oneOf or anyOf list, or a discriminated parent's subtypes, without
// the options that only admit null or "".
type choice struct {
	holder    rawSchema
	list      *tree.Node
	options   []rawSchema
	exclusive bool
	orNull    bool
	orBlank   bool
}

func (l *lowerer) choicesOf(s rawSchema) []choice {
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

func (l *lowerer) choice(holder rawSchema, list *tree.Node) choice {
	c := choice{holder: holder, list: list, exclusive: list.Key == "oneOf"}
	var skipped []rawSchema // null and ""
	targets := map[*tree.Node]bool{}
	var add func(list *tree.Node)
	add = func(list *tree.Node) {
		for node := range list.Elements() {
			option := rawSchema{node: node, at: holder.at.withLeaf(holder.at.leaf)}
			switch target := l.follow(node); {
			case node.Len() == 1 && node.Get(list.Key).Len() > 0:
				add(node.Get(list.Key))
			case onlyAdmitsNull(target) || marksNullable(node, list):
				c.orNull, skipped = true, append(skipped, option)
			case onlyAdmitsBlank(target):
				c.orBlank, skipped = true, append(skipped, option)
			case node.Len() > 1 || !targets[target]:
				targets[target] = true
				c.options = append(c.options, option)
			}
		}
	}
	add(list)
	if len(c.options) == 0 && len(skipped) > 0 {
		c.options = skipped[:1]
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
	mapping  []mappingEntry
}

type mappingEntry struct {
	tag    string
	target rawSchema
}

func (l *lowerer) discriminatorOf(node *tree.Node) discriminator {
	written := node.Get("discriminator")
	d := discriminator{property: cmp.Or(written.Get("propertyName").Str(), written.Str())}
	for m := range written.Get("mapping").Members() {
		target := l.definition(m.Text)
		if target.node == nil && strings.ContainsAny(m.Text, "#/.") {
			target = l.target(m)
		}
		target = l.followRaw(target)
		if target.node != nil {
			d.mapping = append(d.mapping, mappingEntry{m.Key, target})
		}
	}
	return d
}

// inheritance returns the choice among the schemas that extend a discriminated
// parent, if the conjunction is one. A subtype does not inherit the choice.
func (l *lowerer) inheritance(c *conjunction) (choice, bool) {
	if len(c.choices) > 0 || len(c.parts) == 0 {
		return choice{}, false
	}
	parent := c.parts[len(c.parts)-1]
	d := l.discriminatorOf(parent.node)
	if parent.bare || !parent.at.declared || d.property == "" {
		return choice{}, false
	}
	found := choice{holder: parent, list: parent.node.Get("discriminator")}
	seen := map[*tree.Node]bool{}
	add := func(s rawSchema) {
		if !seen[s.node] && !c.has(s.node) {
			seen[s.node] = true
			found.options = append(found.options, s)
		}
	}
	for _, m := range d.mapping {
		add(m.target)
	}
	for pending := slices.Clone(l.subtypesOf(parent.node)); len(pending) > 0; pending = pending[1:] {
		if subtype := pending[0]; !seen[subtype.node] && !c.has(subtype.node) {
			add(subtype)
			pending = append(pending, l.subtypesOf(subtype.node)...)
		}
	}
	return found, len(found.options) > 0
}

func (l *lowerer) subtypesOf(base *tree.Node) []rawSchema {
	if l.subtypes == nil {
		l.subtypes = map[*tree.Node][]rawSchema{}
		for named := range l.definitions().Members() {
			subtype := l.followRaw(l.definition(named.Key))
			for member := range subtype.node.Get("allOf").Elements() {
				if ref := refOf(member); ref != nil {
					parent := l.follow(member)
					l.subtypes[parent] = append(l.subtypes[parent], subtype)
				}
			}
		}
	}
	return l.subtypes[base]
}

// A plan is a choice with what its options say, read before any is lowered.
type plan struct {
	choice
	infos     []optionInfo
	own       []string // the properties that stand beside the choice
	typed     bool     // the options are types, not mere constraints
	inherited bool     // the options extend the holder, which is one more
}

// An optionInfo is the outline of one option.
type optionInfo struct {
	*conjunction
	kind       ir.Kind // Any unless there is exactly one
	properties []string
	name       string // declared, if the option is a reference
}

// planChoices reads the conjunction's choices and decides what they imply for s itself.
func (l *lowerer) planChoices(s *ir.Schema, at *typeName, c *conjunction) []plan {
	choices := c.choices
	subtypes, inherited := l.inheritance(c)
	inherited = inherited && at.declared
	if inherited {
		choices = []choice{subtypes}
	}
	var plans []plan
	for _, ch := range choices {
		p := plan{choice: ch, own: propertyNames(c), inherited: inherited}
		for _, option := range ch.options {
			p.infos = append(p.infos, l.infoOf(option))
		}
		p.typed = inherited || p.addsTypes(s.Kind)
		s.OrNull = s.OrNull || p.orNull || !inherited && slices.ContainsFunc(p.infos, optionInfo.admitsNull)
		s.OrBlank = s.OrBlank || p.orBlank
		// `type: object` beside options that are not objects is boilerplate, not a constraint.
		if slices.ContainsFunc(p.infos, func(o optionInfo) bool { return conflict(o.kind, s.Kind) }) {
			s.Kind = ir.Any
		}
		plans = append(plans, p)
	}
	return plans
}

func conflict(a, b ir.Kind) bool {
	return a != ir.Any && b != ir.Any && a != b && (!isNumeric(a) || !isNumeric(b))
}

func (l *lowerer) infoOf(option rawSchema) optionInfo {
	c := l.flatten(option)
	o := optionInfo{conjunction: c, properties: propertyNames(c)}
	kinds := l.kinds(c)
	if len(kinds) == 0 && len(c.parts) > 0 {
		kinds = []ir.Kind{commonKind(l.valuesOfKind(enumValues(c.parts[len(c.parts)-1].node), ir.Any))}
	}
	if len(kinds) == 1 {
		o.kind = kinds[0]
	}
	unwrapped := l.unwrapAll([]rawSchema{option})
	defer l.recycle(unwrapped)
	if inner := unwrapped.inner; len(inner) == 1 && inner[0].at.declared {
		o.name = inner[0].at.path[0]
	}
	return o
}

// needsSiblings reports whether the option is a whole type only together with
// the properties and the kind that stand beside its choice.
func (o optionInfo) needsSiblings(properties []string, kind ir.Kind) bool {
	return !conflict(o.kind, ir.Object) && !containsAll(o.properties, properties) ||
		o.kind == ir.Any && kind != ir.Any && len(o.choices) == 0
}

func (o optionInfo) admitsNull() bool { return o.orNull || partsAdmitNull(o.conjunction) }

func propertyNames(c *conjunction) []string {
	var names []string
	for _, properties := range c.each("properties") {
		names = slices.Grow(names, properties.node.Len())
		for p := range properties.node.Members() {
			names = append(names, p.Key)
		}
	}
	return names
}

func (p *plan) addsTypes(own ir.Kind) bool {
	if p.scalarKind(own) != ir.Any {
		return false
	}
	return slices.ContainsFunc(p.infos, func(o optionInfo) bool {
		return len(o.choices) > 0 || !containsAll(p.own, o.properties) || len(o.each("items")) > 0 ||
			o.name != "" && o.kind != ir.Any || o.kind != own && o.kind != ir.Any
	})
}

// addsMembers reports whether an option may have members that do not stand beside the choice.
func (p *plan) addsMembers(o optionInfo) bool {
	return !containsAll(p.own, o.properties) || len(o.choices)+len(o.each("additionalProperties"))+len(o.each("patternProperties")) > 0 || len(p.own) == 0
}

// scalarKind returns the one scalar kind that all options have, or else Any.
func (p *plan) scalarKind(own ir.Kind) ir.Kind {
	return sharedKind(p.infos, func(o optionInfo) ir.Kind {
		kind := cmp.Or(o.kind, own)
		if kind == ir.Object || kind == ir.Array || len(o.choices) > 0 {
			return ir.Any
		}
		return kind
	})
}

func containsAll(set, names []string) bool {
	if len(names) < worthHashing {
		return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(set, name) })
	}
	held := make(map[string]bool, len(set))
	for _, name := range set {
		held[name] = true
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !held[name] })
}

// applyChoice makes the first choice among types s's union. Any other only constrains it.
func (l *lowerer) applyChoice(s *ir.Schema, at *typeName, c *conjunction, p plan) {
	union := l.union(s, at, c, p)
	pending := pendingUnion{union: union, plan: p, owner: s, discriminator: l.discriminatorOf(p.holder.node)}
	pending.constrains = !p.typed || s.Union != nil
	if !pending.constrains {
		s.Union = union
		if isClosed(s) && slices.ContainsFunc(p.infos, p.addsMembers) {
			s.AdditionalProperties = nil // it would refuse what the variants add
		}
	} else if kind := p.scalarKind(s.Kind); kind != ir.Any {
		s.Kind = kind
		if l.mergeEnums(s, union) {
			return
		}
	}
	if pending.constrains {
		// A member of AllOf, so that any number can stand beside a union.
		pending.owner = &ir.Schema{}
		constraintsOf(pending.owner).AnyOf = variantSchemas(union)
		constraintsOf(s).AllOf = append(constraintsOf(s).AllOf, pending.owner)
	}
	l.unions = append(l.unions, pending)
}

func variantSchemas(u *ir.Union) []*ir.Schema {
	var schemas []*ir.Schema
	for _, v := range u.Variants {
		schemas = append(schemas, v.Schema)
	}
	return schemas
}

// mergeEnums turns a choice among enums, which is how values get descriptions, into one enum.
func (l *lowerer) mergeEnums(s *ir.Schema, u *ir.Union) bool {
	var values []ir.Value
	for _, v := range u.Variants {
		variant := l.resolve(v.Schema)
		if len(variant.Enum) == 0 || len(s.Enum) > 0 {
			return false
		}
		values = append(values, variant.Enum...)
	}
	s.Enum = distinct(values)
	return true
}

func (l *lowerer) union(s *ir.Schema, at *typeName, c *conjunction, p plan) *ir.Union {
	union := &ir.Union{Exclusive: p.exclusive}
	for i, name := range variantNames(p) {
		if i == len(p.options) {
			base := l.lowerAt(at.child(name), bare(c.parts), ir.Any)
			union.Variants = append(union.Variants, ir.Variant{Name: name, Schema: base})
			break
		}
		option, o := p.options[i], p.infos[i]
		if !option.at.declared {
			option.at = p.holder.at.variant(name)
		}
		var variant *ir.Schema
		if p.typed && o.needsSiblings(p.own, s.Kind) {
			variant = l.lowerAt(at.variant(name), append(bare(c.parts), option), ir.Any)
		} else {
			variant = l.lower(option)
		}
		variant.OrNull = variant.OrNull && variant.Ref != "" && l.resolve(variant).OrNull // the union admits it
		union.Variants = append(union.Variants, ir.Variant{Name: name, Schema: variant})
	}
	return union
}

// variantNames gives each option the first of its labels that no other option has.
func variantNames(p plan) []string {
	// Labels from members start with "with", so they matter only to an option without a name, or to a base that is named so.
	byMembers := slices.ContainsFunc(p.infos, func(o optionInfo) bool { return o.name == "" }) || strings.HasPrefix(labelKey(p.holder.at.id), "with")
	labels := make([][]string, len(p.infos))
	for i, o := range p.infos {
		labels[i] = o.labels(byMembers)
	}
	if p.inherited {
		labels = append(labels, []string{"base", p.holder.at.id})
	}
	counts := map[string]int{}
	for _, own := range labels {
		keys := make([]string, len(own))
		for i, label := range own {
			keys[i] = labelKey(label)
		}
		for _, key := range distinct(keys) {
			counts[key]++
		}
	}
	names := make([]string, len(labels))
	for i, own := range labels {
		chosen := slices.IndexFunc(own, func(label string) bool { return counts[labelKey(label)] == 1 })
		if i < len(p.infos) && p.infos[i].name != "" {
			chosen = 0
		}
		names[i] = own[max(chosen, 0)]
	}
	return numberRepeats(names)
}

// numberRepeats makes names distinct where nothing else differs.
func numberRepeats(names []string) []string {
	taken, repeats := map[string]bool{}, map[string]int{}
	for i, base := range names {
		for taken[labelKey(names[i])] {
			repeats[base]++
			names[i] = base + " " + strconv.Itoa(repeats[base]+1)
		}
		taken[labelKey(names[i])] = true
	}
	return names
}

func labelKey(label string) string { return words.Key(label) }

// labels returns what an option could be called, the most telling first.
func (o optionInfo) labels(byMembers bool) []string {
	var constants, titles, details, members, typedMembers []string
	for _, properties := range o.each("properties") {
		for p := range properties.node.Members() {
			if values := enumValues(p); len(values) == 1 && values[0].Is(tree.String) {
				constants = append(constants, values[0].Text)
			}
			if byMembers {
				members = append(members, "with "+p.Key)
				typedMembers = append(typedMembers, "with "+p.Key+" "+typeLabel(p))
			}
		}
	}
	const longestTitle = 5 // words
	for _, title := range slices.Backward(o.each("title")) {
		if len(words.Split(title.node.Text)) <= longestTitle {
			titles = append(titles, title.node.Text)
		}
	}
	for _, f := range o.parts {
		details = append(details, typeLabel(f.node), f.node.Get("format").Str())
		if len(enumValues(f.node)) > 0 {
			details = append(details, "enum")
		}
		for name := range f.node.Get("required").Elements() {
			details = append(details, "with "+name.Text)
		}
	}
	var lists []string
	for _, items := range o.each("items") {
		lists = append(lists, listLabel(items.node))
	}
	labels := slices.Concat([]string{o.name}, constants, titles, lists, []string{cmp.Or(string(o.kind), "value")}, details, members, typedMembers)
	return slices.DeleteFunc(labels, func(label string) bool { return labelKey(label) == "" })
}

// listLabel returns "strings" or "pet array" for a list of the given items, or "" if they say nothing.
func listLabel(items *tree.Node) string {
	switch label := typeLabel(items); {
	case label == "" || strings.HasPrefix(label, " "):
		return ""
	case refOf(items) == nil && items.Get("items") == nil:
		return label + "s"
	default:
		return label + " array"
	}
}

// typeLabel returns "string", "pet" or "pet array".
func typeLabel(schema *tree.Node) string {
	if items := schema.Get("items"); items != nil {
		return typeLabel(items) + " array"
	}
	ref := refOf(schema).Str()
	return cmp.Or(ref[strings.LastIndexByte(ref, '/')+1:], schema.Get("type").Str())
}
