package tangram

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"
)

// An operation is a binding under the options of one call.
type operation struct {
	*config
	table *Table
	entry *entry
}

func (op operation) scoped() bool { return op.scopes != nil || op.table.api.Scopes != nil }

// A call records what each stage has made, for the stages after it.
type call struct {
	operation

	input    *object   // as the caller gave it
	args     arguments // what validation made of it
	key      string    // for the operation's idempotency header
	decision Decision
	opened   []io.Closer // the files that the call must close

	breach      *PolicyError // what the pins and rules make of args, unless they allow them
	brokenRules []string     // set if that is only to ask for confirmation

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
	sent []byte // the JSON as it came, if fields have been hidden in it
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

// A signer takes the place of sending a security scheme's secret. It changes the
// finished request of each attempt, whose body is r.data unless that is streamed.
type signer interface {
	sign(r *request, secret string) error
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

// partOf returns the part of the operation's table that has the given name and is a T.
func partOf[T any](op operation, name string) (T, error) {
	part, ok := op.table.parts[name].(T)
	if !ok {
		return part, op.entry.fail(CodeUnsupportedRequirement, "it needs the part "+name+", which the client lacks", "generate the client again")
	}
	return part, nil
}

// An Option configures a client or, given to a method, one call.
type Option func(*config)

// A config is copied for each call that has options, so an option replaces a
// map or a slice and never changes it.
type config struct {
	*stack
	err error // the first bad option

	baseURL     *endpoint
	serverURLs  map[string]*endpoint
	secrets     secrets
	settings    map[string]string
	policy      *Policy // nil: the one in the table
	scopes      any     // what policies have said of arguments and results
	limits      Limits
	header      map[string]string
	unvalidated bool
	extras      extras

	retries                   int
	firstWait, longestWait    time.Duration // zero: as the table says
	waitTimeout, pollInterval time.Duration // likewise

	transport        Transport
	wrapTransport    func(Transport) Transport
	transportOptions any // what the options of a transport have set
	middleware       Middleware
	httpClient       *http.Client
	network          network
	pools            *sync.Map // network to *http.Transport
	publicOnly       bool
	lookup           func(ctx context.Context, network, host string) ([]netip.Addr, error)

	rawResponse       **Response
	checkResponse     func(*call, *Response, []byte) error
	checks            []resultCheck
	agentView         bool
	errorBodies       *bool // nil: by the table's origin
	serverErrorBodies bool

	auditors  []func(AuditEvent)
	principal [2]string // id, kind
	observers []func(status int, header http.Header)
	tracers   []func(context.Context, Trace)

	hooks
}

// A stack holds the parts that [NewClient] gives every client, in the order of a call.
// The core reaches them only here, and makes a plain JSON call with none of them.
type stack struct {
	inScope      func(c *call, prepare func(*call) error) error                       // fills in pins, and then checks pins and rules
	dropReturned func(*entry, *object) *object                                        // lets what a read returned be sent back
	checkRare    func(*validator, *schema, any) bool                                  // allOf, anyOf, oneOf, not, if, multipleOf and uniqueItems
	prune        func(*validator, *schema, any) any                                   // drops readOnly properties, and fills in default tags
	chooseKey    func(operation, arguments) string                                    // for the idempotency header
	overlapping  func(*Table, *entry, arguments) ([]*entry, error)                    // the other bindings that a call could reach
	retry        func(ctx context.Context, c *call, read func(*Response) error) error // around sendOnce

	fetchCredentials func(context.Context, *call) error
	addStyled        func(*request, argument) // any argument but a plain scalar
	addCredentials   func(*call, *request) error
	encodeText       func(*call, *request) error // any body of text or bytes, and JSON in a charset
	sign             func(*call, *request) error
	deliver          func(*call, *request, *http.Request) (*Response, error) // connections, redirects and decompression

	explainStatus func(c *call, resp *Response, body []byte) string // what the message of an APIError adds
	redactor      func(*call) func(string) string                   // removes the call's credentials
	hideInError   func(*call, http.Header, []byte) []byte           // and the hidden fields of a body
}

// hooks are the steps that features add to a call. Each is nil until an option sets it.
type hooks struct {
	openFiles     func(*call) error                     // before validation
	openFile      func(c *call, value any) (any, error) // what that does with each {"file": name}
	addExtras     func(*call) error                     // after validation
	addExtraQuery func(*call, *request) error           // once the URL is rendered
	dryRun        func(context.Context, *call) error    // in place of the whole call
}

// extras are a program's ways around a document that is wrong about a request.
// They are added after validation, so no schema sees them.
type extras struct {
	query       *object // name to a list of strings
	fields      *object
	contentType string
}

// withExtras returns input with the extra query and fields under "$query" and "$body", so
// that whoever confirms, records or audits a call sees all that it sends.
func (c *config) withExtras(input *object) *object {
	if c.extras.query != nil {
		input = withValueAt(input, []string{"$query"}, c.extras.query).(*object)
	}
	if c.extras.fields != nil {
		input = withValueAt(input, []string{"$body"}, c.extras.fields).(*object)
	}
	return input
}

type resultCheck struct {
	action Action
	test   func(*Result) error
}

// Limits bound a call. Uploads and downloads are streamed, and only Timeout bounds their silences.
type Limits struct {
	URLBytes      int           // 16 KiB
	HeaderBytes   int           // 64 KiB each way, counting name + value + 4 for a header
	RequestBytes  int           // 32 MiB of body, files apart
	ResponseBytes int           // 64 MiB of body, after decompression
	EventBytes    int           // 16 MiB for one event of a stream
	Depth         int           // 256 nested arrays and objects, each way
	Timeout       time.Duration // 60 s
}

// A secret is a credential's value, or the source that gives it.
type secret struct {
	value  string
	from   source
	origin string // the option or the variable that gave it
	level  int    // 0 for the environment, 1 for a client, and one more for each derived client and for a call
}

// secrets are those that options gave.
type secrets struct {
	level        int // of the options that are being applied
	token, basic secret
	byScheme     map[string]secret
	headerLevels map[string]int               // a header that the program sets may be a credential
	fromEnv      func(*Table, *scheme) secret // set if the environment is read
	hasSources   bool
	jars         *sync.Map // of cookies, which derived clients share
	refreshStore func(ctx context.Context, tokenURL, first string, renew func(kept string) (next string)) error
}

// A fetchedSecret is one that a source gave to this call.
type fetchedSecret struct {
	scheme  *scheme
	value   string
	from    source
	attempt int
}

// A network is the settings that connections must share to be pooled.
type network struct {
	direct     bool
	publicOnly bool
	tls        *tls.Config
}

// A Middleware stands around each HTTP request: every attempt, redirect and request for a token.
// It sees credentials, and may change the request, which is its own copy.
type Middleware func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error)

// A Result is the successful response to an untyped call.
type Result struct {
	BindingID string
	Status    int
	Header    http.Header
	Kind      Kind
	Body      []byte // JSON and text are in UTF-8, without a byte-order mark
	// More says that a list may have items after these: [Client.Collect] stopped before the end, or the
	// one page of [Client.Call] has a cursor, a link, a flag or a total that says so, or is full.
	More    bool
	Total   int64 // beside More, how many items the server says that there are in all, or 0
	Written int64 // how many bytes [Client.Download] wrote
}
