package listing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// The fields that tell a person most about an item, and about an object in it, the most telling first.
var (
	tellingNames = strings.Fields("id number key name fullname displayname title login username subject summary slug status state type email")
	labelNames   = strings.Fields("login username full_name name title key id")
)

// A column is one field of every item.
type column struct {
	name           string
	cells          []string
	natural, width int
	found          bool // some item has the field
	numeric        bool // a part of it would mislead
	opaque         bool // it holds URLs or JSON
}

func newColumn(name string, items []tree.Node, field func(item *tree.Node) *tree.Node) *column {
	c := &column{name: oneLine(name), found: len(items) == 0}
	c.natural = textWidth(c.name)
	for i := range items {
		value := field(&items[i])
		text := oneLine(summary(value))
		c.cells, c.natural = append(c.cells, text), max(c.natural, textWidth(text))
		c.found, c.numeric = c.found || value != nil, c.numeric || value.Is(tree.Number)
		c.opaque = c.opaque || strings.Contains(text, "://") && !strings.Contains(text, " ") || !value.Is(tree.String) && strings.ContainsAny(text, "{[")
	}
	return c
}

// summary returns a scalar's text, an object's name, or those of a list's items. Anything else is JSON.
func summary(value *tree.Node) string {
	switch {
	case value == nil || value.Is(tree.Null):
		return ""
	case value.Is(tree.Array):
		var texts []string
		for item := range value.Elements() {
			texts = append(texts, summary(item))
		}
		return strings.Join(texts, ", ")
	case !value.Is(tree.Object):
		return value.Text
	}
	for _, name := range labelNames {
		if label := value.Get(name); label != nil && label.Text != "" {
			return label.Text
		}
	}
	return string(value.JSON())
}

// columns returns the items' fields in the server's order.
func (l *List) columns() (all []*column) {
	const most = 200 // the items may be maps, each with keys of its own
	if len(l.items) > 0 && l.items[0].Kind != tree.Object {
		return []*column{newColumn("value", l.items, func(item *tree.Node) *tree.Node { return item })}
	}
	seen := map[string]bool{}
	for i := range l.items {
		for member := range l.items[i].Members() {
			if !seen[member.Key] && len(all) < most {
				seen[member.Key] = true
				all = append(all, newColumn(member.Key, l.items, func(item *tree.Node) *tree.Node { return item.Get(member.Key) }))
			}
		}
	}
	return all
}

// fieldAt follows a path with dots, through every item of a list.
func fieldAt(value *tree.Node, path string) *tree.Node {
	if value.Is(tree.Array) {
		found := &tree.Node{Kind: tree.Array}
		for item := range value.Elements() {
			if field := fieldAt(item, path); field != nil {
				found.Items = append(found.Items, *field)
			}
		}
		return found
	}
	first, rest, nested := strings.Cut(path, ".")
	if whole := value.Get(path); whole != nil || !nested {
		return whole
	}
	return fieldAt(value.Get(first), rest)
}

// named returns the columns that were asked for. The widest texts give way until they fit, unless width is 0.
func (l *List) named(fields []string, width int) (columns []*column) {
	const narrowest = 8
	excess := -gap - width
	for _, field := range fields {
		c := newColumn(field, l.items, func(item *tree.Node) *tree.Node { return fieldAt(item, field) })
		c.width = c.natural
		if width > 0 && !c.numeric {
			c.width = min(c.natural, width)
		}
		columns, excess = append(columns, c), excess+c.width+gap
	}
	texts := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return c.numeric })
	for ; width > 0 && excess > 0 && len(texts) > 0; excess-- {
		widest := slices.MaxFunc(texts, func(a, b *column) int { return a.width - b.width })
		if widest.width <= narrowest {
			break
		}
		widest.width--
	}
	return columns
}

// rank is lowest for the columns that tell most.
func (c *column) rank() int {
	usual := len(tellingNames)
	telling := slices.Index(tellingNames, strings.Join(words.Split(c.name), ""))
	switch isSame := !slices.ContainsFunc(c.cells, func(text string) bool { return text != c.cells[0] }); {
	case isSame && c.cells[0] == "":
		return usual + 3
	case c.opaque:
		return usual + 2
	case telling >= 0:
		return telling
	case isSame && len(c.cells) > 1:
		return usual + 1
	}
	return usual
}

// choose returns the most telling columns that fit in width. Long texts are cut, and then get what is left over.
func choose(all []*column, width int) (shown []*column) {
	const usualCut, narrowest = 40, 20
	ranks := map[*column]int{}
	for _, c := range all {
		ranks[c] = c.rank()
	}
	left := width + gap
	for _, c := range slices.SortedStableFunc(slices.Values(all), func(a, b *column) int { return cmp.Compare(ranks[a], ranks[b]) }) {
		c.width = min(c.natural, usualCut, max(left-gap, narrowest))
		if c.numeric || c.opaque && len(shown) > 1 {
			c.width = c.natural
		}
		if len(shown) == 0 && !c.numeric {
			c.width = min(c.natural, max(width*2/3, 1)) // it names the item, so it is cut last
		}
		if len(shown) == 0 || c.width+gap <= left {
			shown, left = append(shown, c), left-c.width-gap
		}
	}
	for _, c := range shown {
		more := max(min(c.natural-c.width, left), 0)
		c.width, left = c.width+more, left-more
	}
	return shown
}
