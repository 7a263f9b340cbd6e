package tangram

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Table describes an API's bindings and schemas. It is safe for concurrent use.
type Table struct {
	open  func(*Table) error // fills in the next four fields
	parts map[string]any     // by name
	once  sync.Once
	err   error

	api      api
	index    func() ([]row, error)
	bindings section
	schemas  section

	patterns atomic.Value // matchPattern, once it is linked
	coarse   coarseIndex
	scopes   atomic.Value // api.Scopes, compiled
	entries  sync.Map     // key to *entry
	refs     sync.Map     // REF to key
	compiled sync.Map     // name to *schema
}

type api struct {
	Name      string            `json:"name"`
	Package   string            `json:"package"`
	Digest    string            `json:"digest"`
	Origin    string            `json:"origin"`
	Server    server            `json:"server"`
	TokenEnv  string            `json:"tokenEnv"`
	BasicEnv  string            `json:"basicEnv"`
	Schemes   []scheme          `json:"schemes"`
	Security  [][]credential    `json:"security"` // of a raw request
	Blocked   string            `json:"blocked"`
	Success   *successTest      `json:"success"`
	PageNames pageNames         `json:"pageNames"`
	Connector *connector        `json:"connector"`
	Formerly  map[string]string `json:"formerly"`
	Scopes    json.RawMessage   `json:"scopes"` // in format "2"
}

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

// A section holds the text of each binding, or of each schema.
type section struct {
	plain  map[string][]byte
	packed interface{ find(key string) []byte } // takes its place in a compressed table
}

func (s section) find(key string) []byte {
	if s.packed != nil {
		return s.packed.find(key)
	}
	return s.plain[key]
}

func (t *Table) load() error {
	t.once.Do(func() {
		if err := t.open(t); err != nil {
			t.err = damaged(err)
		}
	})
	return t.err
}

func (t *Table) split(text []byte) error {
	parts, err := splitObject(text)
	if err != nil {
		return err
	}
	if format := string(parts["format"]); format != `"1"` && format != `"2"` {
		return fmt.Errorf(`its format is %s and this runtime reads "1" and "2"`, cmp.Or(format, "missing"))
	}
	if err := json.Unmarshal(parts["api"], &t.api); err != nil {
		return fmt.Errorf("api: %w", err)
	}
	t.api.Server.parse()
	t.index = sync.OnceValues(func() ([]row, error) { return parseIndex(parts["index"]) })
	t.bindings, err = splitSection(parts["bindings"])
	if err != nil {
		return err
	}
	t.schemas, err = splitSection(parts["schemas"])
	return err
}

func splitSection(data []byte) (s section, err error) {
	if data != nil {
		s.plain, err = splitObject(data)
	}
	return s, err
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
	data := t.bindings.find(key)
	if data == nil {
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
	data := t.schemas.find(name)
	if data == nil {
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

func (t *Table) unknown(ref string) error {
	return &Error{Code: CodeUnknownBinding, Message: fmt.Sprintf("%s has no action %q%s", t.api.Name, ref, t.suggest(ref))}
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

// A server is where the source says that requests go.
type server struct {
	URL         string `json:"url"`
	Placeholder bool   `json:"placeholder"`
	Host        string `json:"host"`   // if that is not the root server's
	Suffix      string `json:"suffix"` // what its path adds to the root server's

	endpoint *endpoint // nil: a call needs a base URL
}

func (s *server) parse() {
	s.Host = strings.ToLower(s.Host)
	if !s.Placeholder {
		s.endpoint, _ = parseEndpoint(s.URL) // a missing or relative URL gives none
	}
}

// An endpoint is a URL that paths are appended to.
type endpoint struct {
	url      *url.URL
	origin   string
	path     string // escaped, with no slash at its end
	loopback bool
}

// parseEndpoint's errors do not quote the URL, which may hold a secret.
func parseEndpoint(text string) (*endpoint, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("must be an http or https URL, such as https://api.example.com/v1")
	case u.User != nil:
		return nil, errors.New("must not hold a user or a password: give them as credentials")
	case u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("must not have a query or a fragment")
	}
	return &endpoint{u, u.Scheme + "://" + u.Host, strings.TrimRight(u.EscapedPath(), "/"), isLoopback(u.Hostname())}, nil
}

// below returns e with an escaped path added to its own.
func (e *endpoint) below(path string) *endpoint {
	if path == "" {
		return e
	}
	deeper := *e
	deeper.url, deeper.path = e.url.JoinPath(path), e.path+path
	return &deeper
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.Unmap().IsLoopback()
}

// A coarseRoute is a route of the index, as a pattern in which any variable may keep slashes.
type coarseRoute struct{ key, method, pattern string }

type coarseIndex struct {
	once   sync.Once
	routes []coarseRoute
}
