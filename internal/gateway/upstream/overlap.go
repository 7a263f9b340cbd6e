package upstream

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// An overlap is another operation that has fixed text where a path has variables,
// as /orders/export has beside /orders/{id}. A server prefers the fixed text.
type overlap struct {
	target ir.Target
	texts  map[string]string // by the name of the input
}

// Spelled returns the other operations whose paths a call of t spells with its arguments.
// It asks for the input only if there can be any.
func (u *Upstream) Spelled(t ir.Target, input func() json.RawMessage) (others []ir.Target) {
	find := u.overlaps[t.Binding]
	if find == nil || len(find()) == 0 {
		return nil
	}
	var values map[string]any
	_ = json.Unmarshal(input(), &values) // the runtime wrote it
	for _, o := range find() {
		spelled := true
		for name, text := range o.texts {
			// A list of one item is sent as the item.
			spelled = spelled && strings.EqualFold(strings.Trim(fmt.Sprint(values[name]), "[]"), text)
		}
		if spelled {
			others = append(others, o.target)
		}
	}
	return others
}

func overlapsOf(g *ir.Graph, b *ir.Binding) (overlaps []overlap) {
	for t := range g.Targets() {
		if t.Binding.Method != b.Method {
			continue
		}
		if texts := fixedTexts(b, t.Binding.Path); len(texts) > 0 {
			overlaps = append(overlaps, overlap{t, texts})
		}
	}
	return overlaps
}

// fixedTexts returns what b's inputs must be for its path to be the other, or nil if it cannot.
func fixedTexts(b *ir.Binding, other string) map[string]string {
	own, theirs := strings.Split(strings.Trim(b.Path, "/"), "/"), strings.Split(strings.Trim(other, "/"), "/")
	if len(own) != len(theirs) {
		return nil
	}
	texts := map[string]string{}
	for i, segment := range own {
		at := slices.IndexFunc(b.Inputs, func(in *ir.Input) bool { return in.In == ir.InPath && segment == "{"+in.Wire+"}" })
		switch {
		case at < 0 && segment != theirs[i]:
			return nil
		case at >= 0 && !strings.Contains(theirs[i], "{"):
			texts[b.Inputs[at].Name] = theirs[i]
		}
	}
	return texts
}
