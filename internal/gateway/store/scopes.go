package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
)

// ErrScopeDropped says that a grant lacks a scope, a budget or the second approver of the one that it would replace.
var ErrScopeDropped = errors.New("the grant in force has a limit that the new one lacks")

// HasScope reports whether t has one that says the same as scope.
func (t *Terms) HasScope(scope ir.Scope) bool {
	return slices.ContainsFunc(t.Scopes, func(own ir.Scope) bool { return bytes.Equal(ir.Marshal(own), ir.Marshal(scope)) })
}

// encodeTerms puts terms that have scopes in a list. A replica that is older than scopes,
// and still running, cannot read that, so it refuses the grant's calls and does not ignore them.
// For the same reason, those that have safeguards are in a list in a list.
func encodeTerms(t Terms) []byte {
	if t.HasSafeguards() {
		return ir.Marshal([][]Terms{{t}})
	}
	if len(t.Scopes) > 0 {
		return ir.Marshal([]Terms{t})
	}
	return ir.Marshal(t)
}

// termsColumn reads what encodeTerms wrote.
type termsColumn struct{ into *Terms }

func (c termsColumn) Scan(value any) error {
	data, _ := value.([]byte)
	if bytes.HasPrefix(data, []byte("[[")) {
		return json.Unmarshal(data, &[1][1]*Terms{{c.into}})
	} else if ir.FirstByte(data) == '[' {
		return json.Unmarshal(data, &[1]*Terms{c.into})
	}
	return json.Unmarshal(data, c.into)
}
