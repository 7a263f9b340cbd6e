package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
)

// reportBytes is the room that is kept for the list of cuts.
const reportBytes = 600

// A cutter shortens JSON without breaking it. A list loses its last items, an
// object's largest members share what the small ones leave, a string loses its
// end, and a number is never touched.
type cutter struct{ cuts []string }

// cut returns value in at most room bytes, which are enough for null.
func (c *cutter) cut(value json.RawMessage, path string, room int) json.RawMessage {
	if len(value) <= room {
		return value
	}
	switch kindOf(value) {
	case '[':
		return c.list(split(value), path, room)
	case '{':
		return c.object(split(value), path, room)
	case '"':
		return c.text(value, path, room)
	}
	c.note(path, "a number too long to show, replaced by null")
	return json.RawMessage("null")
}

func (c *cutter) note(path, format string, args ...any) {
	c.cuts = append(c.cuts, mcp.Shorten(path, 100)+": "+fmt.Sprintf(format, args...))
}

// leastValue is the least room in which part of a value is worth showing.
const leastValue = 80

func (c *cutter) list(items []member, path string, room int) json.RawMessage {
	room -= len("[]")
	kept := 0
	for ; kept < len(items) && len(items[kept].value) < room; kept++ {
		room -= len(items[kept].value) + len(",")
	}
	partly := kept == 0 && room >= leastValue
	if partly {
		kept = 1
	}
	if kept < len(items) {
		c.note(path, "the first %d of %d items", kept, len(items))
	}
	if partly {
		items[0].value = c.cut(items[0].value, path+"[0]", room)
	}
	return join('[', items[:kept])
}

func (c *cutter) object(members []member, path string, room int) json.RawMessage {
	room -= len("{}")
	all, spare := len(members), room
	share := max(leastValue, room/32) // a large map keeps some entries whole, not a scrap of each
	members = slices.DeleteFunc(members, func(m member) bool {
		label := len(ir.ValueOf(m.key)) + len(":,")
		need := label + min(len(m.value), share)
		if need > spare {
			return true
		}
		spare, room = spare-need, room-label
		return false
	})
	kept := len(members)
	if kept < all {
		c.note(path, "%d of %d members", kept, all)
	}
	bySize := make([]*member, kept)
	for i := range members {
		bySize[i] = &members[i]
	}
	slices.SortStableFunc(bySize, func(a, b *member) int { return cmp.Compare(len(a.value), len(b.value)) })
	for i, m := range bySize {
		m.value = c.cut(m.value, path+"."+m.key, room/(kept-i))
		room -= len(m.value)
	}
	return join('{', members)
}

func (c *cutter) text(value json.RawMessage, path string, room int) json.RawMessage {
	whole, _ := ir.Value(value).Text()
	start := func(n int) string { return strings.ToValidUTF8(whole[:n], "") }
	n := sort.Search(min(len(whole), room), func(n int) bool { return len(ir.ValueOf(start(n+1)+"…")) > room })
	if n == len(whole) { // it was only written with more escapes than it needs
		return json.RawMessage(ir.ValueOf(whole))
	}
	c.note(path, "the first %d of %d characters", utf8.RuneCountInString(start(n)), utf8.RuneCountInString(whole))
	return json.RawMessage(ir.ValueOf(start(n) + "…"))
}

// report returns as many of the cuts as fit in reportBytes.
func (c *cutter) report() []string {
	const lastLine = 30
	room := reportBytes - lastLine
	for i, cut := range c.cuts {
		if room -= len(marshal(cut)) + len(","); room < 0 {
			return append(c.cuts[:i], fmt.Sprintf("and %d more", len(c.cuts)-i))
		}
	}
	return c.cuts
}
