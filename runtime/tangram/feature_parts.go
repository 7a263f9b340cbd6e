package tangram

import "strings"

// TableFormat1 says which call table this runtime reads. Generated code refers
// to it, so that a client and a runtime that disagree fail to compile.
const TableFormat1 = true

// NewTable returns the table with the given JSON text, and every [Part] that this copy
// of the runtime has. Each entry is parsed when a call first needs it.
func NewTable(json string) *Table { return &Table{text: json, parts: allParts} }

// allParts holds, by name, the parts in this copy of the runtime.
var allParts = map[string]any{}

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

// newPart declares a part. The one named "signer/hmac" must be in the file signer_hmac.go.
func newPart(name string, impl any) Part {
	allParts[name] = impl
	return Part{name, impl}
}

func (a *api) isManifest() bool { return a.Origin == "manifest" }

func (n *nameList) UnmarshalText(text []byte) error {
	*n = strings.Fields(string(text))
	return nil
}
