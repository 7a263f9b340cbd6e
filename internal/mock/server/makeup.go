package server

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A preference is what a request's Prefer header asks of a mock.
type preference struct {
	code, example string
	dynamic       bool // no examples
}

func preferenceOf(r *http.Request) (p preference) {
	set := func(name, value string) {
		switch strings.ToLower(name) {
		case "code":
			p.code = value
		case "example":
			p.example = value
		case "dynamic":
			p.dynamic = value == "true"
		}
	}
	if strings.Contains(r.URL.RawQuery, "__") { // for a caller that cannot set a header
		for _, name := range []string{"code", "example", "dynamic"} {
			set(name, r.URL.Query().Get("__"+name))
		}
	}
	quoted := false
	for _, item := range strings.FieldsFunc(strings.Join(r.Header.Values("Prefer"), ","), func(c rune) bool {
		quoted = quoted != (c == '"')
		return !quoted && (c == ',' || c == ';')
	}) {
		name, value, _ := strings.Cut(item, "=")
		set(strings.TrimSpace(name), strings.Trim(strings.TrimSpace(value), `"`))
	}
	return p
}

// A madeKey is all that a made-up answer depends on.
type madeKey struct {
	binding *ir.Binding
	status  int
	preference
	mediaType string // empty for the preferred one
	stream    bool
	pastEnd   bool // of a list
}

// makeUp answers from the source's examples, or else from its schemas.
func (s *Server) makeUp(call *wire.Call, p preference) *reply {
	declared, status, refusal := choose(call.Binding, p)
	if refusal != nil {
		return problem(refusal, nil)
	}
	p.code = ""
	mediaType := negotiate(call.Request, declared)
	if p.example != "" {
		mediaType = mediaTypeOf(declared, p.example, cmp.Or(mediaType, declared.ContentType))
	}
	key := madeKey{call.Binding, status, p, mediaType, status < 300 && p.example == "" && wantsStream(call), isPastEnd(call)}
	if made, ok := s.made.Load(key); ok {
		return made.(*reply)
	}
	made, _ := s.made.LoadOrStore(key, s.make(call, declared, key))
	return made.(*reply)
}

// choose returns the response that is preferred, or why there is none.
func choose(b *ir.Binding, p preference) (declared *ir.Response, status int, refusal *wire.Answer) {
	declared, status = wire.Success(b)
	if p.code != "" && p.code != strconv.Itoa(status) {
		var statuses []string
		for _, r := range b.Responses {
			statuses = append(statuses, r.Status)
		}
		status, _ = strconv.Atoi(p.code)
		if status < 200 || status > 599 {
			return nil, 0, &wire.Answer{Status: http.StatusBadRequest, Message: "the preferred code must be a status from 200 to 599, such as code=404"}
		}
		if declared = wire.Declared(b, status); declared == nil && slices.Contains(statuses, "default") {
			declared = b.Responses[slices.Index(statuses, "default")]
		} else if declared == nil {
			return nil, 0, notFound("the operation declares no status %d; it has %s", status, strings.Join(statuses, ", "))
		}
	}
	if p.example == "" {
		return declared, status, nil
	}
	var names []string
	for _, r := range slices.Insert(slices.Clone(b.Responses), 0, declared) {
		own, err := strconv.Atoi(r.Status)
		if r == declared {
			own = status
		} else if err != nil || own < 200 || p.code != "" {
			continue
		}
		for _, example := range samplesOf(r).Examples {
			if example.Name == p.example {
				return r, own, nil
			} else if example.Name != "" && !slices.Contains(names, example.Name) {
				names = append(names, example.Name)
			}
		}
	}
	return nil, 0, notFound("the response has no example named %q; it has %s", p.example, cmp.Or(strings.Join(names, ", "), "none with a name, and a stored graph keeps none"))
}

func notFound(format string, args ...any) *wire.Answer {
	return &wire.Answer{Status: http.StatusNotFound, Message: fmt.Sprintf(format, args...)}
}

func samplesOf(r *ir.Response) *ir.Samples { return cmp.Or(r.Samples, &ir.Samples{}) }

// negotiate returns another declared media type if the request accepts that and not the preferred one.
func negotiate(r *http.Request, declared *ir.Response) string {
	accept := strings.ToLower(r.Header.Get("Accept"))
	if strings.Contains(accept, "*/*") || strings.Contains(accept, wire.MediaType(declared.ContentType)) {
		return ""
	}
	for _, contentType := range samplesOf(declared).MediaTypes {
		if strings.Contains(accept, wire.MediaType(contentType)) && !strings.Contains(contentType, "json") {
			return contentType
		}
	}
	return ""
}

// mediaTypeOf returns the type in which a response has a named example, or "" for the preferred one. Wanted wins among several.
func mediaTypeOf(declared *ir.Response, name, wanted string) (found string) {
	for _, example := range samplesOf(declared).Examples {
		if example.Name == name && (found == "" || example.ContentType == wanted) {
			found = example.ContentType
		}
	}
	if found == declared.ContentType {
		return ""
	}
	return found
}

func (s *Server) make(call *wire.Call, declared *ir.Response, key madeKey) *reply {
	answer := &wire.Answer{Status: key.status}
	example, found := s.exampleFor(call.Binding, declared, key)
	text, isText := example.(string)
	isWholeStream := key.stream && call.Binding.Stream.Only && strings.Contains(text, "\n")
	switch {
	case key.stream && !isWholeStream:
		return s.stream(call, declared, key.status)
	case key.mediaType != "" && (isText || !ir.IsXML(key.mediaType)):
		answer.File = s.file(call, key.mediaType, example)
	case declared.Encoding == ir.Text || declared.Encoding == ir.Binary || isText && ir.IsXML(declared.ContentType) && key.example != "":
		answer.File = s.file(call, declared.ContentType, example)
	case found && (key.example != "" || key.status >= 300):
		answer.Value = example
	case key.status >= 400 || declared.Schema == nil && !found:
	case found:
		answer.Value = s.settle(call.Binding, declared.Schema, example, key.pastEnd)
	default:
		value := s.faker.Value(declared.Schema, fake.Options{Key: call.Binding.ID, Fresh: key.dynamic})
		answer.Value = s.settle(call.Binding, declared.Schema, value, key.pastEnd)
	}
	made := s.complete(call, answer)
	if len(made.chunks) == 0 && declared.Schema != nil { // the value is null
		s.encode(call, declared, made)
	}
	return made
}

// exampleFor returns the example that is asked for by name, or else the first that fits.
func (s *Server) exampleFor(b *ir.Binding, declared *ir.Response, key madeKey) (any, bool) {
	examples := samplesOf(declared).Examples
	if declared.Samples == nil && b.Result != nil && b.Result.Example != "" && key.status < 300 {
		examples = []ir.Sample{{ContentType: declared.ContentType, Value: b.Result.Example}}
	}
	for _, example := range examples {
		isWanted := example.ContentType == cmp.Or(key.mediaType, declared.ContentType)
		if !isWanted || key.example != "" && example.Name != key.example || key.example == "" && key.dynamic {
			continue
		}
		value, _ := fake.Decode(example.Value)
		if declared.Schema == nil || key.mediaType != "" {
			return value, true
		}
		if text, isText := value.(string); isText && s.g.Resolve(declared.Schema).Kind != ir.String { // authors put JSON in quotes
			if inner, ok := fake.Decode(text); ok {
				value = inner
			}
		}
		if key.example != "" || value != nil && s.faker.Fits(declared.Schema, value) && (key.status >= 300 || !s.fails(value)) {
			return value, true
		}
	}
	return nil, false
}
