package listing

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

const books = `[
{"url":"https://a.test/1","shelf":"A","title":"Moby-Dick; or,\nThe Whale","id":12345678901234567890,"by":{"name":"Melville"},"tags":[{"name":"sea"},{"name":"whale"}]},
{"url":"https://a.test/2","shelf":"A","title":"吾輩は猫である\u001b[2J","id":2,"by":null}]`

func printed(body string, paging *ir.Paging, width int, fields ...string) string {
	list := Find([]byte(body), paging)
	if list == nil {
		return "JSON"
	}
	var text strings.Builder
	list.Print(&text, fields, width)
	return "\n" + text.String()
}

func TestTables(t *testing.T) {
	for _, test := range [][2]string{
		{printed(books, nil, 70), `
id                    title                     by        tags
12345678901234567890  Moby-Dick; or, The Whale  Melville  sea, whale
2                     吾輩は猫である�[2J

2 items, 4 of 6 fields; choose with --columns, or see all with --format json
`},
		{printed(books, nil, 34, "title", "id"), `
title         id
Moby-Dick; …  12345678901234567890
吾輩は猫で…   2

2 items
`},
		{printed(books, nil, 0, "by.name", "tags.name", "titel"), `
by.name   tags.name   titel
Melville  sea, whale


No item has titel; did you mean title?
2 items
`},
		{printed(`{"next":"c2","page":{"rows":["a"]}}`, &ir.Paging{Items: ir.Path{"page", "rows"}}, 80), "\nvalue\na\n\nnext: c2\n1 item\n"},
		{printed(`{"total":0,"data":[]}`, nil, 80), "\ntotal: 0\n0 items\n"},
		{printed(`{"id":1,"items":[1]}`, nil, 80), "JSON"},
		{printed(`{"name":"a","tags":[1]}`, nil, 80), "JSON"},
		{printed(`[[1],[2]]`, nil, 80), "JSON"},
		{printed(`[{"a":1},2]`, nil, 80), "JSON"},
		{printed(`7`, nil, 80), "JSON"},
	} {
		if test[0] != test[1] {
			t.Errorf("got%s\nwant%s", test[0], test[1])
		}
	}
}

func TestRowsFitAnyWidth(t *testing.T) {
	for width := 20; width < 140; width++ {
		rows, _, _ := strings.Cut(printed(books, nil, width), "\n\n")
		for row := range strings.SplitSeq(rows, "\n") {
			if textWidth(row) > width {
				t.Errorf("in %d columns: %s", width, row)
			}
		}
	}
}
