package tangram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// TableFormat1 says which call table this runtime reads. Generated code refers
// to it, so that a client and a runtime that disagree fail to compile.
const TableFormat1 = true

// A Table describes an API's bindings and schemas. It is safe for concurrent use.
type Table struct {
	text string
	once sync.Once
	err  error

	api      api
	index    func() ([]row, error)
	bindings map[string][]byte
	schemas  map[string][]byte

	rough    roughIndex
	entries  sync.Map // key to *entry
	refs     sync.Map // REF to key
	compiled sync.Map // name to *schema
}

type api struct {
	Name      string         `json:"name"`
	Package   string         `json:"package"`
	Digest    string         `json:"digest"`
	Origin    string         `json:"origin"`
	Server    server         `json:"server"`
	TokenEnv  string         `json:"tokenEnv"`
	BasicEnv  string         `json:"basicEnv"`
	Schemes   []scheme       `json:"schemes"`
	Security  [][]credential `json:"security"` // of a raw request
	Blocked   string         `json:"blocked"`
	Success   *successTest   `json:"success"`
	PageNames pageNames      `json:"pageNames"`
	Connector *connector     `json:"connector"`
}

func (a *api) isManifest() bool { return a.Origin == "manifest" }

// A row holds a binding's names, in the order that a REF tries them.
type row struct {
	key   string
	names [6]string
}

const (
	refColumn      = 3 // Resource.Action
	bareNameColumn = 4
	routeColumn    = 5 // METHOD /path
)

// NewTable returns the table with the given JSON text. Each part of the text is
// parsed when a call first needs it.
func NewTable(json string) *Table { return &Table{text: json} }

func (t *Table) load() error {
	t.once.Do(func() {
		if err := t.split(); err != nil {
			t.err = damaged(err)
		}
	})
	return t.err
}

func (t *Table) split() error {
	parts, err := splitObject([]byte(t.text))
	if err != nil {
		return err
	}
	if format := string(parts["format"]); format != `"1"` {
		return fmt.Errorf(`its format is %s and this runtime reads "1"`, cmp.Or(format, "missing"))
	}
	if err := json.Unmarshal(parts["api"], &t.api); err != nil {
		return fmt.Errorf("api: %w", err)
	}
	t.api.Server.parse()
	t.index = sync.OnceValues(func() ([]row, error) { return parseIndex(parts["index"]) })
	if t.bindings, err = splitSection(parts["bindings"]); err != nil {
		return err
	}
	t.schemas, err = splitSection(parts["schemas"])
	return err
}

func splitSection(data []byte) (map[string][]byte, error) {
	if data == nil {
		return map[string][]byte{}, nil
	}
	return splitObject(data)
}

func parseIndex(data []byte) ([]row, error) {
	if data == nil {
		return nil, nil
	}
	var names map[string][6]string
	if err := json.Unmarshal(data, &names); err != nil {
		return nil, damaged(fmt.Errorf("index: %w", err))
	}
	rows := make([]row, 0, len(names))
	for _, key := range slices.Sorted(maps.Keys(names)) {
		rows = append(rows, row{key, names[key]})
	}
	return rows, nil
}

func damaged(err error) error {
	return &Error{
		Code:    CodeGraphInvalid,
		Message: "the call table cannot be read: " + err.Error(),
		Remedy:  "generate the client and its runtime again, with one version of tangram-gen",
	}
}

// entry returns the binding with the given key.
func (t *Table) entry(key string) (*entry, error) {
	if e, ok := t.entries.Load(key); ok {
		return e.(*entry), nil
	}
	if err := t.load(); err != nil {
		return nil, err
	}
	data, ok := t.bindings[key]
	if !ok {
		return nil, t.unknown(key)
	}
	parsed, err := parseEntry(data, &t.api)
	if err != nil {
		return nil, damaged(fmt.Errorf("binding %s: %w", key, err))
	}
	parsed.Key = key
	e, _ := t.entries.LoadOrStore(key, parsed)
	return e.(*entry), nil
}

// schema returns the schema with the given name.
func (t *Table) schema(name string) (*schema, error) {
	if s, ok := t.compiled.Load(name); ok {
		return s.(*schema), nil
	}
	data, ok := t.schemas[name]
	if !ok {
		return nil, damaged(fmt.Errorf("schema %s is missing", name))
	}
	parsed := new(schema)
	if err := parsed.UnmarshalJSON(data); err != nil {
		return nil, damaged(fmt.Errorf("schema %s: %w", name, err))
	}
	s, _ := t.compiled.LoadOrStore(name, parsed)
	return s.(*schema), nil
}

func (t *Table) rows() ([]row, error) {
	if err := t.load(); err != nil {
		return nil, err
	}
	return t.index()
}

// resolve returns the one binding that a REF names.
func (t *Table) resolve(ref string) (*entry, error) {
	if key, ok := t.refs.Load(ref); ok {
		return t.entry(key.(string))
	}
	rows, err := t.rows()
	if err != nil {
		return nil, err
	}
	for column := range len(row{}.names) {
		var key string
		var ids []string
		for i := range rows {
			if r := &rows[i]; ref != "" && r.names[column] == ref {
				key, ids = r.key, append(ids, r.names[0])
			}
		}
		if len(ids) == 1 {
			t.refs.Store(ref, key)
			return t.entry(key)
		}
		if len(ids) > 1 {
			return nil, &Error{
				Code:    CodeAmbiguousAction,
				Message: fmt.Sprintf("%q names %d bindings: use one of %s", ref, len(ids), list(ids)),
			}
		}
	}
	return nil, t.unknown(ref)
}

func (t *Table) unknown(ref string) error {
	message := fmt.Sprintf("%s has no action %q", t.api.Name, ref)
	return &Error{Code: CodeUnknownBinding, Message: message + t.suggest(ref)}
}

// suggest returns a hint at the name nearest to one that matched nothing.
func (t *Table) suggest(name string) string {
	rows, _ := t.rows() // without an index there is no hint
	var names []string
	for _, r := range rows {
		names = append(names, r.names[refColumn])
		if strings.ContainsAny(name, "#") {
			names = append(names, r.names[:2]...)
		} else {
			names = append(names, r.names[2], r.names[routeColumn])
		}
	}
	return didYouMean(name, names)
}
