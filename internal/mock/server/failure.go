package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// ReasonsHeader holds a refused request's failures as JSON, since a declared error may have no place for them.
const ReasonsHeader = "Mock-Reasons"

// refuse answers an invalid call with the status that its binding declares for one.
func (s *Server) refuse(call *wire.Call) *reply {
	const mostReasons, longestHeader = 20, 4000
	call.Failures = call.Failures[:min(mostReasons, len(call.Failures))]
	status := refusalStatus(call.Binding, call.Failures[0].Code)
	var reasons []string
	for _, f := range call.Failures {
		reasons = append(reasons, f.String())
	}
	listed := call.Failures
	for len(listed) > 0 && len(asciiJSON(listed)) > longestHeader {
		listed = listed[:len(listed)-1]
	}
	header := http.Header{ReasonsHeader: {asciiJSON(listed)}}
	return s.complete(call, &wire.Answer{Status: status, Header: header, Message: "invalid request: " + strings.Join(reasons, "; ")})
}

// refusalStatus returns the aptest status that b declares for a failure with the given code, or else the usual one.
func refusalStatus(b *ir.Binding, code string) int {
	usual, apt := http.StatusBadRequest, []int{http.StatusUnprocessableEntity, http.StatusBadRequest}
	switch code {
	case wire.CodeEncoding:
		apt = []int{http.StatusBadRequest, http.StatusUnprocessableEntity}
	case wire.CodeMediaType:
		usual, apt = http.StatusUnsupportedMediaType, []int{http.StatusUnsupportedMediaType, http.StatusBadRequest, http.StatusUnprocessableEntity}
	}
	for _, status := range apt {
		if slices.ContainsFunc(b.Responses, func(r *ir.Response) bool { return r.Status == strconv.Itoa(status) }) {
			return status
		}
	}
	return usual
}

func asciiJSON(value any) string {
	var text []byte
	for _, unit := range utf16.Encode([]rune(string(ir.Marshal(value)))) {
		if unit < 0x7f {
			text = append(text, byte(unit))
		} else {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return string(text)
}

// problem is the error, by RFC 9457, for a status that has no declared one.
func problem(answer *wire.Answer, failures []tangram.Failure) *reply {
	r := &reply{Answer: *answer, contentType: "application/problem+json"}
	title := http.StatusText(r.Status)
	value := map[string]any{"title": title, "status": json.Number(strconv.Itoa(r.Status)), "detail": cmp.Or(r.Message, title)}
	if len(failures) > 0 {
		value["errors"], _ = fake.Decode(ir.Marshal(failures))
	}
	r.Value, r.chunks = value, [][]byte{ir.Marshal(value)}
	return r
}

// errorValue makes up a declared error that says what the answer does, as far as its schema has room.
func (s *Server) errorValue(call *wire.Call, schema *ir.Schema, answer *wire.Answer) any {
	e := &explainer{s, call.Binding.ID, answer.Status, cmp.Or(answer.Message, http.StatusText(answer.Status))}
	value, told := e.explain(schema, "message", 0)
	if !told {
		value = s.edit(schema, value, ir.Path{"message"}, e.message)
	}
	if test := s.g.Success; test != nil && test.Equals == "true" {
		value = s.edit(schema, value, test.Path, false)
	}
	return value
}

// An explainer puts a message into an error.
type explainer struct {
	*Server
	key     string
	status  int
	message string
}

// messageNames are what errors call their text, or what holds it, with the likeliest first.
var messageNames = strings.Fields("message errormessage errordescription detail msg description error errors details messages reason title")

// explain returns the least value of s that holds the message, and whether it does.
func (e *explainer) explain(s *ir.Schema, name string, depth int) (value any, told bool) {
	const deepest = 4
	least := e.faker.Value(s, fake.Options{Key: e.key, Name: name, Minimal: true, Fresh: true})
	switch target := e.g.Resolve(s); {
	case depth > deepest:
	case target.Union != nil:
		for _, v := range target.Union.Variants {
			if value, told := e.explain(v.Schema, name, depth+1); told && e.faker.Fits(s, value) {
				return value, true
			}
		}
	case target.Items != nil:
		item, itemTold := e.explain(target.Items, name, depth+1)
		value, told = []any{item}, itemTold
	case len(target.Properties) > 0:
		members, _ := least.(map[string]any)
		value, told = e.explainIn(maps.Clone(members), target, depth)
	case target.Kind == ir.Object || target.Kind == ir.Any && depth == 0:
		value, told = map[string]any{"message": e.message}, true
	default:
		value, told = e.message, true
	}
	if told && e.faker.Fits(s, value) {
		return value, true
	}
	return least, false
}

func (e *explainer) explainIn(members map[string]any, s *ir.Schema, depth int) (_ any, told bool) {
	if members == nil {
		return nil, false
	}
	for _, wanted := range messageNames {
		for _, p := range s.Properties {
			if _, required := members[p.Name]; fake.Fold(p.Name) == wanted && (!told || required) {
				if value, ok := e.explain(p.Schema, p.Name, depth+1); ok {
					members[p.Name], told = value, true
				}
			}
		}
	}
	for _, p := range s.Properties {
		isCode := fake.Fold(p.Name) == "code" && e.g.Resolve(p.Schema).Kind == ir.Integer
		if isCode || slices.Contains([]string{"status", "statuscode", "httpstatus"}, fake.Fold(p.Name)) {
			for _, code := range []any{strconv.Itoa(e.status), json.Number(strconv.Itoa(e.status))} {
				if e.faker.Fits(p.Schema, code) {
					members[p.Name] = code
				}
			}
		}
	}
	return members, told
}
