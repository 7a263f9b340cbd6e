package tangram

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// An operation is a binding under the options of one call.
type operation struct {
	*config
	table *Table
	entry *entry
}

// A call records what each stage has made, for the stages after it.
type call struct {
	operation

	input    *object   // as the caller gave it
	args     arguments // what validation made of it
	key      string    // for the operation's idempotency header
	decision Decision
	opened   []io.Closer // the files that the call must close

	single bool // it has one response, which [WithRawResponse] may take
	masked bool // it is a dry run, which renders a stand-in for each credential

	link       string                      // the next-page link that replaces the URL
	renderLink func(*call, *request) error // set with link

	url      *url.URL // where the last request went; a link is relative to it
	deadline deadline
	last     attempt
	fetched  []fetchedSecret
	stages   []Stage
}

// A Call is a binding with its validated input. It holds no credential that can be read.
type Call struct {
	Binding
	Attempt int // from 1; 0 while it awaits confirmation
	state   *call
}

func exportCall(c *call) Call { return Call{c.entry.describe(), c.last.number, c} }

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

// A delegate is a transport that calls with credentials and a policy of its own.
type delegate interface {
	// checkOptions rejects the options that it would ignore.
	checkOptions(*config)
}

// An encoder is a codec for requests. It turns r.body into what is sent.
type encoder interface {
	encode(c *call, r *request) error
}

// A decoder is a codec for responses. It returns text as JSON, or false if it cannot read it.
type decoder interface {
	decode(c *call, text []byte) ([]byte, bool)
}

// A signer takes the place of sending a security scheme's secret. It changes the
// finished request of each attempt, whose body is r.data unless that is streamed.
type signer interface {
	sign(r *request, secret string) error
}

// An adapter is a signer that changes a request before its body and URL are written.
type adapter interface {
	adapt(c *call, r *request) error
	// secrets returns the texts that it makes of credentials, which must stay out of errors.
	secrets(c *call) []string
}

// A source is a signer that fetches a scheme's secret when a request needs it.
type source interface {
	get(ctx context.Context, c *call, place credential) (string, error)
	// forget drops a secret that the server has rejected, and reports whether another can be had.
	forget(secret string) bool
	// secrets returns what else must stay out of errors.
	secrets() []string
}

// A Part is a codec, a signer or a pager that only some APIs need. The call table
// names them, and generated code hands those to [NewTableWith].
type Part struct {
	name string
	impl any
}

// allParts holds, by name, the parts in this copy of the runtime.
var allParts = map[string]any{}

// newPart declares a part. The one named "signer/hmac" must be in the file signer_hmac.go.
func newPart(name string, impl any) Part {
	allParts[name] = impl
	return Part{name, impl}
}

// partOf returns the part of the operation's table that has the given name and is a T.
func partOf[T any](op operation, name string) (T, error) {
	part, ok := op.table.parts[name].(T)
	if !ok {
		return part, op.entry.fail(CodeUnsupportedRequirement, "it needs the part "+name+", which the client lacks", "generate the client again")
	}
	return part, nil
}
