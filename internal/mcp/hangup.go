package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// postHeader names a POST to the tool that it calls. In a session the SDK passes on
// a request's headers and not its context, so a tool would not see its caller leave.
const postHeader = "Tangram-Post"

// openPosts holds the context of each POST of a session whose caller is waiting.
type openPosts struct{ byID sync.Map }

func (p *openPosts) serve(next http.Handler, w http.ResponseWriter, r *http.Request) {
	id := rand.Text()
	p.byID.Store(id, r.Context())
	defer p.byID.Delete(id)
	r = r.Clone(r.Context())
	r.Header.Set(postHeader, id)
	next.ServeHTTP(w, r)
}

type postKey struct{}

// attach lets [untilHangUp] find the POST that carried req, if one did.
func (p *openPosts) attach(ctx context.Context, req *sdk.CallToolRequest) context.Context {
	if req.Extra == nil || req.Extra.Header.Get(postHeader) == "" {
		return ctx
	}
	post, open := p.byID.Load(req.Extra.Header.Get(postHeader))
	if !open {
		ended, cancel := context.WithCancel(ctx)
		cancel()
		post = ended
	}
	return context.WithValue(ctx, postKey{}, post)
}

// untilHangUp returns a context that also ends when the caller closes its connection. Revisions with
// sessions do not count that as cancelling, so a single call goes on. But the server keeps no
// answer for a caller that comes back, so more pages would be fetched for nobody.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	post, ok := ctx.Value(postKey{}).(context.Context)
	if !ok {
		return ctx, cancel
	}
	stop := context.AfterFunc(post, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
