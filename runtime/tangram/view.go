package tangram

import (
	"slices"
	"strings"
)

type agentView struct {
	DropKeys  []string `json:"dropKeys"`
	TextKeys  []string `json:"textKeys"`
	TextField string   `json:"textField"`
	DropEmpty bool     `json:"dropEmpty"`
	MapKeys   []string `json:"mapKeys"`
}

// WithAgentView trims the results of untyped calls as their operation's
// x-tangram-agent-view says, after any check. Set it where an agent reads them.
func WithAgentView() Option {
	return func(c *config) { c.agentView = true }
}

func (x *exchange) viewed(body []byte) []byte {
	if view := x.entry.Adaptation.View; view != nil && x.agentView {
		return x.rewrite(body, func(v any) any { return view.trim(v, false) })
	}
	return body
}

// rewrite leaves what is not JSON for its reader to report.
func (x *exchange) rewrite(body []byte, change func(any) any) []byte {
	v, err := parseJSON(body, x.limits.Depth)
	if err != nil {
		return body
	}
	return appendJSON(nil, change(v))
}

// trim keeps every key of a map, because those are the user's own names.
func (w *agentView) trim(v any, isMap bool) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = w.trim(item, false)
		}
	case *object:
		kept := new(object)
		for _, m := range v.members {
			if isMap {
				kept.add(m.key, w.trim(m.value, false))
			} else if value := w.member(m); !slices.Contains(w.DropKeys, m.key) && (!w.DropEmpty || !isEmptyValue(value)) {
				kept.add(m.key, value)
			}
		}
		return kept
	}
	return v
}

func (w *agentView) member(m member) any {
	items, isList := m.value.([]any)
	lacksText := func(item any) bool { return typeOf(memberOf(item, w.TextField)) != typeString }
	if isList && slices.Contains(w.TextKeys, m.key) && !slices.ContainsFunc(items, lacksText) {
		return strings.Join(mapItems(items, func(item any) string { return stringOf(memberOf(item, w.TextField)) }), "")
	}
	return w.trim(m.value, slices.Contains(w.MapKeys, m.key))
}

func isEmptyValue(v any) bool {
	return v == nil || v == "" || len(itemsOf(v)) == 0 || typeOf(v) == typeObject && len(membersOf(v)) == 0
}
