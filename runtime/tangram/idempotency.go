package tangram

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const idempotencyKey = "Idempotency-Key"

// WithIdempotencyKey sets the header that the operation declares for the key, or else
// Idempotency-Key. Only a declared header makes a call safe to retry.
func WithIdempotencyKey(key string) Option { return WithHeader(idempotencyKey, key) }

// chooseKey settles the key that every attempt of the call sends.
func (x *exchange) chooseKey() {
	name := x.entry.KeyHeader
	if name == "" || x.key != "" {
		return
	}
	x.key = cmp.Or(x.header[name], x.header[idempotencyKey])
	for _, arg := range x.args.params {
		if arg.In == inHeader && arg.Wire == name {
			x.key = cmp.Or(x.key, plainText(arg.value))
		}
	}
	if x.key == "" {
		x.key = newKey()
	}
}

// newKey returns a random UUID, the form that some servers insist on.
func newKey() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (x *exchange) addKey(header http.Header) {
	if x.key != "" {
		delete(header, idempotencyKey)
		header[x.entry.KeyHeader] = []string{x.key}
	}
}

// preventResending keeps net/http from sending a mutation again by itself when a kept connection
// drops. It does that for reads and for requests with a key, unless their body cannot be rewound.
func preventResending(req *http.Request) {
	for _, name := range [...]string{idempotencyKey, "X-Idempotency-Key"} {
		if values, ok := req.Header[name]; ok && req.Body != nil {
			req.GetBody = nil
		} else if ok { // an empty body would be sent in chunks, so hide the key: it looks for this spelling only
			delete(req.Header, name)
			req.Header[strings.ToLower(name)] = values
		}
	}
	if isRead(req.Method) || req.Method == http.MethodOptions || req.Method == http.MethodTrace {
		if req.GetBody = nil; req.Body == nil {
			req.Body = io.NopCloser(strings.NewReader(""))
		}
	}
}
