package tangram

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Input returns the input as the caller gave it, less its readOnly properties. A [File] appears as {"file": name}.
// What [WithQuery] and [WithBodyField] add is under "$query" and "$body". A [Request] is its method, path and body.
func (c Call) Input() json.RawMessage {
	return appendJSON(nil, replaceFiles(c.state.withExtras(writableInput(c.state)), describeFile))
}

// InputHash returns the hash of the input that audit events hold.
func (c Call) InputHash() string { return hashArguments(c.state.withExtras(c.state.input)) }

// Files returns the uploads, in the order that Input names them.
func (c Call) Files() []File { return filesIn(c.state.withExtras(writableInput(c.state))) }

// Header returns the headers that the program set with options, other than credentials.
func (c Call) Header() http.Header {
	header := make(http.Header)
	for name, value := range c.state.header {
		if !isSecretHeader(name) {
			header.Set(name, value)
		}
	}
	addKey(c.state, header)
	return header
}

// FormerKey returns the key that the call's binding had before it was renamed, or "". An old recording has it.
func (c Call) FormerKey() string { return c.state.table.api.Formerly[c.Key] }

// Link returns the next-page link that the call fetches in place of its own URL, or "". Credentials are removed.
func (c Call) Link() string { return c.state.redact(c.state.link) }

// Redact returns text without the credentials of the call's client, for a transport that stores or logs it.
func (c Call) Redact(text string) string { return c.state.redact(text) }

// replaceFiles returns a copy of v with each file replaced.
func replaceFiles(v any, replace func(File) any) any {
	switch v := v.(type) {
	case File:
		return replace(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = replaceFiles(item, replace)
		}
		return items
	case *object:
		o := new(object)
		for _, m := range v.members {
			o.add(m.key, replaceFiles(m.value, replace))
		}
		return o
	}
	return v
}

// writableInput returns the input in the shape that the caller gave it, with the values that validation pruned.
func writableInput(c *call) *object {
	e := c.entry
	if !e.DropsReadOnly && len(e.ReadOnly) == 0 {
		return c.input
	}
	kept, body := new(object), &object{members: membersOf(c.args.body)}
	for _, m := range c.input.members {
		ok := true
		switch in := e.byName[m.key]; {
		case in == nil && m.key == wholeBody && typeOf(m.value) == typeObject:
			given := m.value.(*object)
			m.value = &object{members: slices.DeleteFunc(slices.Clone(body.members), func(field member) bool {
				_, wasGiven := given.get(field.key)
				return !wasGiven
			})}
		case in == nil:
			ok = false
		case in.In == inField:
			m.value, ok = body.get(in.Wire)
		case in.In == inBody:
			m.value = c.args.body
		default:
			if i := slices.IndexFunc(c.args.params, func(a argument) bool { return a.inputSpec == in }); i >= 0 {
				m.value = c.args.params[i].value
			}
		}
		if ok {
			kept.add(m.key, m.value)
		}
	}
	return kept
}

// Actions returns every binding, in the order of their keys. It sends nothing.
func (c *Client) Actions() ([]Binding, error) {
	rows, err := c.table.rows()
	if err != nil {
		return nil, err
	}
	bindings := make([]Binding, len(rows))
	for i, r := range rows {
		e, err := c.table.entry(r.key)
		if err != nil {
			return nil, err
		}
		bindings[i] = e.describe()
	}
	return bindings, nil
}

// Schemas returns self-contained JSON Schemas, without descriptions, of the input of the
// action that ref names and of its JSON result. The latter is nil if none is declared.
func (c *Client) Schemas(ref string) (input, result json.RawMessage, err error) {
	e, err := c.table.resolve(ref)
	if err != nil {
		return nil, nil, err
	}
	binding := parseAt(c.table.bindings.find(e.Key), nil)
	var results []any
	for _, m := range membersOf(memberOf(binding, "responses")) {
		if !slices.ContainsFunc(results, func(s any) bool { return sameValue(s, m.value) }) {
			results = append(results, m.value)
		}
	}
	if len(results) == 1 {
		result = c.table.bundle(results[0])
	} else if len(results) > 1 {
		result = c.table.bundle(&object{members: []member{{"anyOf", results}}})
	}
	return c.table.bundle(c.table.inputSchema(e, binding)), result, nil
}

func (t *Table) inputSchema(e *entry, binding any) any {
	body := valueAt(binding, []string{"body", "schema"})
	fields := body
	for seen := map[string]bool{"": true}; !seen[stringOf(memberOf(fields, "$ref"))]; {
		ref := stringOf(memberOf(fields, "$ref"))
		seen[ref], fields = true, parseAt(t.schemas.find(ref), nil)
	}
	declared, _ := memberOf(binding, "inputs").([]any)
	properties, required := new(object), []any{}
	for i, in := range e.Inputs {
		s, needed := memberOf(declared[i], "schema"), in.Required && (in.In != inHeader || in.Wire != e.KeyHeader)
		if in.In == inField && e.Body != nil {
			s = valueAt(fields, []string{"properties", in.Wire})
			needed = e.Body.Required && slices.Contains(itemsOf(memberOf(fields, "required")), any(in.Wire))
		} else if in.In == inBody && e.Body != nil {
			s, needed = body, needed || e.Body.Required
		}
		properties.add(in.Name, cmp.Or(s, any(true)))
		if needed {
			required = append(required, in.Name)
		}
	}
	return &object{members: []member{{"type", "object"}, {"properties", properties}, {"required", required}}}
}

// bundle returns a schema with the named ones that it reaches under $defs.
func (t *Table) bundle(root any) json.RawMessage {
	var names []string
	seen := map[string]bool{}
	refer := func(name string) string {
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
		return "#/$defs/" + url.PathEscape(strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
	}
	root, defs := standardize(root, refer), new(object)
	for i := 0; i < len(names); i++ {
		defs.add(names[i], standardize(parseAt(t.schemas.find(names[i]), nil), refer))
	}
	if len(names) > 0 {
		root = withValueAt(root, []string{"$defs"}, defs)
	}
	return appendJSON(nil, root)
}

// standardize turns a schema of the table, or a list of them, into plain JSON Schema.
func standardize(s any, refer func(name string) string) any {
	if items, ok := s.([]any); ok {
		plain := make([]any, len(items))
		for i, item := range items {
			plain[i] = standardize(item, refer)
		}
		return plain
	}
	o, ok := s.(*object)
	if !ok {
		return s
	}
	plain := new(object)
	for _, m := range o.members {
		switch m.key {
		case "patternSource", "discriminator", "readOnlyProperties", "writeOnlyProperties", "strayNulls", "neverNull", "quoted":
		case "const", "enum", "dependentRequired":
			plain.add(m.key, m.value)
		case "$ref":
			plain.add(m.key, refer(stringOf(m.value)))
		case "required": // a property that goes only one way cannot be required of both
			oneWay := slices.Concat(itemsOf(memberOf(o, "readOnlyProperties")), itemsOf(memberOf(o, "writeOnlyProperties")))
			plain.add(m.key, slices.DeleteFunc(slices.Clone(itemsOf(m.value)), func(name any) bool { return slices.Contains(oneWay, name) }))
		case "properties", "patternProperties", "dependentSchemas":
			each := new(object)
			for _, property := range membersOf(m.value) {
				each.add(property.key, standardize(property.value, refer))
			}
			plain.add(m.key, each)
		default:
			plain.add(m.key, standardize(m.value, refer))
		}
	}
	return plain
}

// An AuditLog writes events as JSON lines. Give its Record method to [WithAudit].
type AuditLog struct {
	mu  sync.Mutex
	w   io.Writer
	err error
}

// NewAuditLog returns a log that writes each line to w in one Write.
func NewAuditLog(w io.Writer) *AuditLog { return &AuditLog{w: w} }

// Record writes one event. It is safe for concurrent use.
func (l *AuditLog) Record(e AuditEvent) {
	line, _ := e.MarshalJSON() // never fails
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.w.Write(append(line, '\n')); l.err == nil {
		l.err = err
	}
}

// Err returns the first failure to write, which cannot undo the call that was being recorded.
func (l *AuditLog) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// MarshalJSON writes the event in Tangram's format: compact, with sorted keys.
func (e AuditEvent) MarshalJSON() ([]byte, error) {
	text, separator := make([]byte, 0, 640), byte('{')
	for _, m := range [...]struct{ key, value string }{ // in canonical order
		{"action_id", e.ActionID},
		{"arguments_hash", e.ArgumentsHash},
		{"binding_id", e.BindingID},
		{"decision", string(e.Decision)},
		{"effect", string(e.Effect)},
		{"error_type", e.ErrorType},
		{"outcome", e.Outcome},
		{"package_digest", e.PackageDigest},
		{"principal_id", e.PrincipalID},
		{"principal_kind", e.PrincipalKind},
		{"timestamp", e.Time.UTC().Format("2006-01-02T15:04:05.000000-07:00")},
	} {
		text, separator = append(appendCanonicalString(append(text, separator), m.key), ':'), ','
		if m.key == "error_type" && m.value == "" {
			text = append(text, "null"...)
		} else {
			text = appendCanonicalString(text, m.value)
		}
	}
	return append(text, '}'), nil
}
