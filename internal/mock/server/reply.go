package server

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A reply is an answer that is ready to send. It may be shared, so it is never changed.
type reply struct {
	wire.Answer
	contentType string
	chunks      [][]byte // a stream has several
}

// complete fills in what an answer leaves out, and encodes it.
func (s *Server) complete(call *wire.Call, answer *wire.Answer) *reply {
	declared, status := wire.Success(call.Binding)
	if answer.Status != 0 && answer.Status != status {
		declared, status = wire.Declared(call.Binding, answer.Status), answer.Status
	}
	r := &reply{Answer: *answer}
	r.Status, r.Header = status, s.headers(call, declared)
	maps.Copy(r.Header, answer.Header)
	switch {
	case r.File != nil:
		r.contentType, r.chunks = cmp.Or(r.File.ContentType, "application/octet-stream"), [][]byte{r.File.Data}
	case status >= 400 && r.Value == nil && (declared == nil || declared.Schema == nil):
		return problem(&r.Answer, call.Failures)
	case status >= 400 && r.Value == nil:
		r.Value = s.errorValue(call, declared.Schema, &r.Answer)
		fallthrough
	case status >= 400 || r.Value != nil && hasBody(call.Binding, declared, status):
		s.encode(call, declared, r)
	default:
		r.Value = nil
	}
	return r
}

// hasBody also holds for a success of which the source says nothing.
func hasBody(b *ir.Binding, declared *ir.Response, status int) bool {
	if status == http.StatusNoContent || status == http.StatusResetContent || status == http.StatusNotModified {
		return false
	}
	return declared == nil || declared.Encoding != "" || b.Result != nil && b.Result.Schema != nil && b.Result.Schema.Kind == ir.Any && b.Result.Schema.Ref == ""
}

// encode writes a value in the declared media type. What has no form in it is sent as JSON, which clients also read.
func (s *Server) encode(call *wire.Call, declared *ir.Response, r *reply) {
	declared = cmp.Or(declared, &ir.Response{})
	contentType, body := concrete(declared.ContentType, "application/json"), []byte(ir.Marshal(r.Value))
	text, isText := r.Value.(string)
	members, isObject := r.Value.(map[string]any)
	switch {
	case isText && declared.Encoding != ir.JSON && declared.Encoding != "":
		contentType, body = concrete(declared.ContentType, "application/octet-stream"), []byte(text)
	case ir.IsXML(contentType):
		if document, err := s.reader.Table().WriteXMLResponse(call.Key(), r.Status, body); err == nil {
			contentType, body = wire.MediaType(contentType), document
		} else {
			contentType = "application/json"
		}
	case isObject && wire.MediaType(contentType) == "application/x-www-form-urlencoded":
		body = []byte(formOf(members))
	}
	r.contentType, r.chunks = contentType, [][]byte{body}
}

// concrete returns the declared type, unless it is a range or a list. Text is always sent in UTF-8.
func concrete(declared, fallback string) string {
	switch lower := strings.ToLower(declared); {
	case !strings.Contains(declared, "/") || strings.ContainsAny(wire.MediaType(declared), "*, "):
		return fallback
	case strings.Contains(lower, "charset") && !strings.Contains(lower, "utf-8"):
		return wire.MediaType(declared) + "; charset=utf-8"
	}
	return declared
}

func formOf(members map[string]any) string {
	form := url.Values{}
	for name, value := range members {
		items, isList := value.([]any)
		if !isList && value != nil {
			items = []any{value}
		}
		for _, item := range items {
			form.Add(name, fake.Text(item))
		}
	}
	return form.Encode()
}

// headers makes up those that a response declares, but none that would make a client go elsewhere, wait or unpack.
func (s *Server) headers(call *wire.Call, declared *ir.Response) http.Header {
	header := http.Header{}
	if declared == nil || declared.Samples == nil {
		return header
	}
	for _, h := range declared.Samples.Headers {
		name := strings.ToLower(h.Name)
		steers := slices.ContainsFunc([]string{"link", "location", "next", "cursor", "continuation", "operation", "retry-after", "page", "total"},
			func(word string) bool { return strings.Contains(name, word) })
		frames := strings.HasPrefix(name, "access-control-") || name == "set-cookie" || name == "refresh" ||
			strings.HasPrefix(name, "content-") && name != "content-disposition" && name != "content-language"
		if p := call.Binding.Paging; frames || steers && !h.Required || p != nil && (name == "link" || strings.EqualFold(p.Header, name)) {
			continue
		}
		value := s.faker.Value(h.Schema, fake.Options{Key: call.Binding.ID + " " + name, Name: name})
		header.Set(h.Name, strings.Join(strings.Fields(fake.Text(value)), " "))
	}
	return header
}

func (r *reply) write(w http.ResponseWriter, request *http.Request) {
	header := w.Header()
	for name, values := range r.Header {
		if header[name] == nil {
			header[name] = slices.Clone(values)
		}
	}
	if header.Get(allowOrigin) != "" { // a wildcard would not hold for a request with credentials
		header.Set("Access-Control-Expose-Headers", strings.Join(slices.Sorted(maps.Keys(header)), ", "))
	}
	if r.contentType != "" {
		header.Set("Content-Type", r.contentType)
		// An example or an upload may be a page, which must not run on a loopback origin.
		header.Set("Content-Security-Policy", "sandbox")
		header.Set("X-Content-Type-Options", "nosniff")
	}
	if len(r.chunks) == 1 {
		header.Set("Content-Length", strconv.Itoa(len(r.chunks[0])))
	}
	w.WriteHeader(r.Status)
	for _, chunk := range r.chunks {
		if request.Method == http.MethodHead {
			return
		} else if _, err := w.Write(chunk); err != nil {
			return // the client has gone
		} else if len(r.chunks) > 1 {
			_ = http.NewResponseController(w).Flush() // the next write fails too
		}
	}
}
