package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// MaxBody is the most bytes in a request's body.
const MaxBody = 32 << 20

// A Reader reads the requests of one API. It is safe for concurrent use.
type Reader struct {
	g      *ir.Graph
	faker  *fake.Faker
	router func() *router
	table  func() *tangram.Table
	client func() *tangram.Client // which only validates
}

// NewReader returns a Reader, and does no work yet.
func NewReader(g *ir.Graph, faker *fake.Faker) *Reader {
	rd := &Reader{g: g, faker: faker, router: sync.OnceValue(func() *router { return newRouter(g) })}
	rd.table = sync.OnceValue(func() *tangram.Table {
		table := g.Table(ir.Policy{})
		table.API.Blocked = "" // what a caller needs is not the server's concern
		return tangram.NewTable(string(table.JSON()))
	})
	rd.client = sync.OnceValue(func() *tangram.Client { return tangram.NewClient(rd.table()) })
	return rd
}

// Table returns the API's call table.
func (rd *Reader) Table() *tangram.Table { return rd.table() }

// Read returns the call that r makes, valid or not. For a request that makes none, it returns the answer instead.
func (rd *Reader) Read(r *http.Request) (*Call, *Answer) {
	query := parsePairs(r.URL.RawQuery)
	matches := rd.find(r, r.Method, query)
	if len(matches) == 0 {
		return nil, rd.unrouted(r, query)
	}
	body, err := io.ReadAll(io.LimitReader(cmp.Or[io.Reader](r.Body, http.NoBody), MaxBody+1))
	if err != nil {
		return nil, &Answer{Status: http.StatusBadRequest, Message: "the body cannot be read: " + err.Error()}
	} else if len(body) > MaxBody {
		return nil, &Answer{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the body is over the mock's limit of %d bytes", MaxBody)}
	}
	// Routes that only their inputs tell apart are tried in turn.
	const mostTried = 32
	var likeliest *Call
	for _, m := range matches[:min(mostTried, len(matches))] {
		if !m.rivals(matches[0]) {
			continue
		}
		call := rd.decode(m, r, query, body)
		if len(call.Failures) == 0 {
			return call, nil
		}
		likeliest = cmp.Or(likeliest, call)
	}
	return likeliest, nil
}

// rivals reports whether m may take a request that is invalid for the best match.
// Otherwise a faulty call of one operation would be carried out as another.
func (m *match) rivals(best *match) bool {
	return m.contradicted <= best.contradicted && m.given >= best.given && (m.rank == best.rank || strings.ContainsAny(best.rank, sharedSegments))
}

// sharedSegments are those of which one text can be read in several ways.
const sharedSegments = string(mixedSegment) + string(mixedGreedySegment) + string(greedySegment)

// find forgives a slash too many or too few, and takes HEAD for GET, where nothing else matches.
func (rd *Reader) find(r *http.Request, method string, query url.Values) []*match {
	path := r.URL.EscapedPath()
	other, had := strings.CutSuffix(path, "/")
	if !had {
		other += "/"
	}
	for _, path := range []string{path, other} {
		if matches := rd.router().find(r, method, path, query); len(matches) > 0 {
			return matches
		}
	}
	if method == http.MethodHead {
		return rd.find(r, http.MethodGet, query)
	}
	return nil
}

func (rd *Reader) unrouted(r *http.Request, query url.Values) *Answer {
	allowed := slices.DeleteFunc(slices.Sorted(maps.Keys(rd.router().byMethod)), func(method string) bool { return len(rd.find(r, method, query)) == 0 })
	if len(allowed) == 0 {
		return &Answer{Status: http.StatusNotFound, Message: "no operation has this path; `tangram-gen actions SOURCE` lists them"}
	}
	methods := strings.Join(allowed, ", ")
	return &Answer{Status: http.StatusMethodNotAllowed, Header: http.Header{"Allow": {methods}}, Message: "this path takes " + methods + ", not " + r.Method}
}

func (rd *Reader) decode(m *match, r *http.Request, query url.Values, body []byte) *Call {
	call := &Call{Target: m.Target, Request: r, PathValues: map[string]string{}, Input: map[string]any{}}
	call.Base = "http://" + r.Host + (&url.URL{Path: m.prefix}).EscapedPath()
	for i, value := range m.values {
		call.PathValues[m.path[i].variable] = unescape(value)
	}
	for _, pair := range m.query {
		if name, ok := strings.CutPrefix(pair[1], "{"); ok {
			call.PathValues[strings.TrimSuffix(name, "}")] = query.Get(pair[0])
		}
	}
	d := &decoder{Reader: rd, Call: call}
	d.parameters(fieldsOf(query))
	d.body(body)
	if len(call.Failures) == 0 {
		rd.validate(call)
	}
	return call
}

// validate runs the stage that a client runs before it sends.
func (rd *Reader) validate(call *Call) {
	if a := call.Binding.Adaptation; a != nil && (a.Mail != nil || a.Unsupported != "") {
		return // its inputs are not what is sent
	}
	stages, err := tangram.NewHostCall(rd.client(), call.Key(), ir.Marshal(call.Input))
	if err == nil {
		err = stages.Validate(func(json.RawMessage) (tangram.File, error) { return tangram.File{Body: bytes.NewReader(nil)}, nil })
	}
	if invalid, ok := errtype.As[*tangram.InputError](err); ok {
		call.Failures = invalid.Failures
	} else if err != nil {
		call.Failures = []tangram.Failure{{Path: "$", Code: CodeEncoding, Message: err.Error()}}
	}
}

// The codes of the failures that come before validation.
const (
	CodeEncoding  = "encoding"  // the request cannot be read
	CodeMediaType = "mediaType" // its body is of another type than the operation's
)
