// Package listing prints a result that is a list as a table.
package listing

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A List is the items of a result, and what stands beside them.
type List struct {
	items  []tree.Node
	beside []tree.Node // such as a total or a cursor
}

// Find returns the list that a JSON result is or holds, or nil. Paging is the action's, or nil.
func Find(body []byte, paging *ir.Paging) *List {
	file, _ := tree.ParseJSON("", body)
	if file == nil {
		return nil
	}
	list, node := &List{}, file.Root
	if !node.Is(tree.Array) {
		for _, key := range itemsPath(node, paging) {
			if node.Is(tree.Object) {
				list.beside = append(list.beside, node.Without(key).Items...)
			}
			node = node.Get(key)
		}
	}
	if !node.Is(tree.Array) {
		return nil
	}
	list.items = node.Items
	for _, item := range list.items { // rows of rows, and mixtures, read better as JSON
		if item.Kind == tree.Array || (item.Kind == tree.Object) != (list.items[0].Kind == tree.Object) {
			return nil
		}
	}
	return list
}

// itemsPath takes an object for a wrapper if it has no id, and its one list has a usual name or stands alone.
func itemsPath(result *tree.Node, paging *ir.Paging) ir.Path {
	if result.Get("id") != nil && (paging == nil || paging.Kind == ir.ByUnknown) {
		return nil
	}
	if paging != nil && len(paging.Items) > 0 {
		return paging.Items
	}
	var lists []string
	for member := range result.Members() {
		if member.Is(tree.Array) {
			lists = append(lists, member.Key)
		}
	}
	if len(lists) != 1 || result.Len() > 1 && !slices.Contains(strings.Fields(ir.ItemNames), strings.ToLower(lists[0])) {
		return nil
	}
	return lists
}

// Print prints the named fields of each item, or else the most telling ones that fit. A width of 0 is a file's.
func (l *List) Print(w io.Writer, fields []string, width int) {
	const fileWidth = 120
	all := l.columns()
	var shown []*column
	if len(fields) > 0 {
		shown = l.named(fields, width)
	} else if width > 0 {
		shown = choose(all, width)
	} else {
		shown = choose(all, fileWidth)
	}
	printColumns(w, shown, len(l.items))
	if len(l.items) > 0 {
		console.Printf(w, "\n")
	}
	for _, member := range l.beside {
		if text := summary(&member); text != "" {
			console.Printf(w, "%s: %s\n", oneLine(member.Key), oneLine(text))
		}
	}
	for _, c := range shown {
		if !c.found {
			console.Printf(w, "No item has %s%s\n", c.name, nearestField(c.name, all))
		}
	}
	note := console.Count(len(l.items), "item")
	if len(fields) == 0 && len(shown) < len(all) {
		note += fmt.Sprintf(", %d of %d fields; choose with --columns, or see all with --format json", len(shown), len(all))
	}
	console.Printf(w, "%s\n", note)
}

func nearestField(name string, all []*column) string {
	var names []string
	for _, c := range all {
		names = append(names, c.name)
	}
	if nearest := ir.Nearest(name, names); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return "; they have " + strings.Join(names, ", ")
}

func printColumns(w io.Writer, columns []*column, rows int) {
	if rows == 0 || len(columns) == 0 {
		return
	}
	cells, widths := make([]string, len(columns)), make([]int, len(columns))
	for i, c := range columns {
		cells[i], widths[i] = c.name, c.width
	}
	printRow(w, cells, widths)
	for row := range rows {
		for i, c := range columns {
			cells[i] = c.cells[row]
		}
		printRow(w, cells, widths)
	}
}
