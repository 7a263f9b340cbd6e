package tangram

import "strings"

// TableFormat1 says which call table this runtime reads. Generated code refers
// to it, so that a client and a runtime that disagree fail to compile.
const TableFormat1 = true

// NewTable returns the table with the given JSON text, and every [Part] that this copy
// of the runtime has. Each entry is parsed when a call first needs it.
func NewTable(json string) *Table {
	t := NewTableWith(json, append(allParts(), Scopes)...)
	t.linkPatterns()
	return t
}

// NewTableWith is like [NewTable], with only the given parts. Generated code calls it.
func NewTableWith(json string, parts ...Part) *Table {
	return newTable(func(t *Table) error { return t.split([]byte(json)) }, parts)
}

func newTable(open func(*Table) error, parts []Part) *Table {
	t := &Table{open: open, parts: make(map[string]any, len(parts))}
	for _, part := range parts {
		t.parts[part.name] = part.impl
	}
	return t
}

// A decoder is a codec for responses. It returns text as JSON, or false if it cannot read it.
type decoder interface {
	decode(c *call, text []byte) ([]byte, bool)
}

// An adapter is a signer that changes a request before its body and URL are written.
type adapter interface {
	adapt(c *call, r *request) error
	// secrets returns the texts that it makes of credentials, which must stay out of errors.
	secrets(c *call) []string
}

func (a *api) isManifest() bool { return a.Origin == "manifest" }

func (n *nameList) UnmarshalText(text []byte) error {
	*n = strings.Fields(string(text))
	return nil
}
