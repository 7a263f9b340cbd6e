package tangram

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// A Transport carries a call that has passed validation and the policy. The
// default is [HTTPTransport]. An error that has a code (see [CodeOf]) reaches
// the caller unchanged, and any other as a [TransportError].
type Transport interface {
	Send(ctx context.Context, call Call) (*Response, error)
}

// A Response is a transport's answer, whatever its status. The client closes Body.
type Response struct {
	Status int
	Header http.Header
	Body   io.ReadCloser
	Final  bool // asking again would not help, so the client does not retry

	note string // why a redirect was not followed
}

// A Call is a binding with its validated input. It holds no credential that can be read.
type Call struct {
	Binding
	Attempt int // from 1; 0 while it awaits confirmation
	x       *exchange
}

func (x *exchange) call() Call { return Call{x.entry.describe(), x.last.number, x} }

// Input returns the input as the caller gave it, less its readOnly properties. A [File] appears as {"file": name}.
// What [WithQuery] and [WithBodyField] add is under "$query" and "$body". A [Request] is its method, path and body.
func (c Call) Input() json.RawMessage {
	return appendJSON(nil, replaceFiles(c.x.withExtras(c.x.writableInput()), describeFile))
}

// InputHash returns the hash of the input that audit events hold.
func (c Call) InputHash() string { return hashArguments(c.x.withExtras(c.x.input)) }

// Files returns the uploads, in the order that Input names them.
func (c Call) Files() []File { return filesIn(c.x.withExtras(c.x.writableInput())) }

func filesIn(v any) []File {
	var files []File
	replaceFiles(v, func(f File) any {
		files = append(files, f)
		return nil
	})
	return files
}

// Header returns the headers that the program set with options, other than credentials.
func (c Call) Header() http.Header {
	header := make(http.Header)
	for name, value := range c.x.header {
		if !isSecretHeader(name) {
			header.Set(name, value)
		}
	}
	c.x.addKey(header)
	return header
}

// Link returns the next-page link that the call fetches in place of its own URL, or "". Credentials are removed.
func (c Call) Link() string { return c.x.redact(c.x.link) }

// Redact returns text without the credentials of the call's client, for a transport that stores or logs it.
func (c Call) Redact(text string) string { return c.x.redact(text) }

// CheckResponse holds a successful JSON body against its schema. A mismatch is a [DecodeError].
func (c Call) CheckResponse(status int, body []byte) error {
	return c.x.checkSchema(&Response{Status: status}, body)
}

func describeFile(f File) any { return &object{members: []member{{"file", f.Name}}} }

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
