package openapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// variantNames gives each option the first of its labels that no other option has.
func variantNames(p plan) []string {
	labels := make([][]string, len(p.shapes))
	for i, o := range p.shapes {
		labels[i] = o.labels()
	}
	if p.inherited {
		labels = append(labels, []string{"base", p.holder.at.id})
	}
	holders := map[string]int{}
	for _, own := range labels {
		keys := make([]string, len(own))
		for i, label := range own {
			keys[i] = labelKey(label)
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			holders[key]++
		}
	}
	names := make([]string, len(labels))
	for i, own := range labels {
		chosen := slices.IndexFunc(own, func(label string) bool { return holders[labelKey(label)] == 1 })
		if i < len(p.shapes) && p.shapes[i].name != "" {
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

func labelKey(label string) string { return strings.Join(words.Split(label), "") }

// labels returns what an option could be called, the most telling first.
func (o shape) labels() []string {
	var constants, titles, details, members, typedMembers []string
	for _, properties := range o.each("properties") {
		for p := range properties.node.Members() {
			if values := enumValues(p); len(values) == 1 && values[0].Is(tree.String) {
				constants = append(constants, values[0].Text)
			}
			members = append(members, "with "+p.Key)
			typedMembers = append(typedMembers, "with "+p.Key+" "+typeLabel(p))
		}
	}
	const longestTitle = 5 // words
	for _, title := range slices.Backward(o.each("title")) {
		if len(words.Split(title.node.Text)) <= longestTitle {
			titles = append(titles, title.node.Text)
		}
	}
	for _, f := range o.facets {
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
