package agent

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Connection is an API that this process calls itself.
type Connection struct {
	Open    func() (*ir.Graph, *ir.Grant, error)
	Options []tangram.Option
	Files   *Folder // of uploads and downloads, or nil
	// Hint, if set, says what to do about an answer of some status, such as 401, or returns "".
	Hint func(g *ir.Graph, t ir.Target, status int) string
}

// A Direct is a backend that knows where its calls go.
type Direct interface {
	Backend
	// BaseURL returns "" if no server is known for a target of its catalog.
	BaseURL(Target) string
}

// Local returns the backend that calls the APIs directly, under the same grants for
// every caller. It opens no connection before its catalog is asked for.
func Local(connections ...Connection) Direct {
	l := &local{clients: map[*API]localClient{}}
	l.catalog = sync.OnceValues(func() (catalog Catalog, _ error) {
		for _, c := range connections {
			g, grant, err := c.Open()
			if err != nil {
				return nil, Errorf(tangram.CodeGraphInvalid, "the graph cannot be read: %v; the operator must generate it again", err)
			}
			api := NewAPI(g)
			l.clients[api] = localClient{c.Files, c.Hint, sync.OnceValue(func() *tangram.Client { return NewClient(g, c.Options...) })}
			catalog = append(catalog, NewAccess(api, grant))
		}
		return catalog, nil
	})
	return l
}

// NewClient returns a client of the runtime for all of g's actions, with no policy in its table.
func NewClient(g *ir.Graph, opts ...tangram.Option) *tangram.Client {
	return tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())), opts...)
}

type local struct {
	catalog func() (Catalog, error)
	clients map[*API]localClient // complete once catalog has returned
}

type localClient struct {
	files *Folder
	hint  func(*ir.Graph, ir.Target, int) string
	get   func() *tangram.Client
}

func (l *local) Catalog(context.Context) (Catalog, error) { return l.catalog() }

func (l *local) BaseURL(t Target) string { return l.clients[t.API].get().BaseURL(t.Key()) }

// Send gives the runtime a refused call as a denied one, so that it is validated and audited like any other.
func (l *local) Send(ctx context.Context, call Call) (*tangram.Result, error) {
	client, guard := l.clients[call.API], call.Guard()
	var uploads fs.FS = noFolder{}
	if client.files != nil {
		uploads = client.files.FS()
	} else if call.SaveAs != "" {
		return nil, Errorf(tangram.CodeInvalidArguments, "not sent: %v", errNoFolder)
	}
	var refusal *Error
	switch decision := call.Grant.Rule(call.Target.Target).Decision; {
	case call.Outside() != "":
		refusal = guard.refuse(tangram.CodePolicyDenied, "%s", call.Outside())
	case decision == "" && call.Action.LikelyRead:
		refusal = guard.refuse(tangram.CodePolicyDenied, "it looks like a read, but counts as Irreversible until the server's operator accepts such reads with --accept-likely-reads")
	case decision != "" && decision != ir.Denied:
		refusal = guard.Check(Request{Input: call.Input, Model: true, Uploads: uploads})
	}
	if call.Uploads != nil {
		uploads = exactFiles{uploads, call.Uploads}
	}
	policy := tangram.Policy{Confirm: call.Confirm, Decide: func(b tangram.Binding) tangram.Decision {
		switch other, declared := call.ByKey(b.Key); {
		case refusal != nil || !declared:
			return tangram.Denied
		case other == call.Target.Target:
			return tangram.Decision(call.Decide())
		default:
			return tangram.Decision(guard.DecideReached(other))
		}
	}}
	opts := []tangram.Option{tangram.WithPolicy(policy), call.Scopes(), tangram.WithAgentView(), tangram.WithRedactedAnswers(), tangram.WithFiles(uploads)}
	if subject, ok := ctx.Value(subjectKey{}).(string); ok {
		opts = append(opts, tangram.WithPrincipal(subject, "oidc-subject"))
	}
	result, err := Sender{Client: client.get(), Options: opts, Guard: guard, Files: client.files}.Send(ctx, call)
	if refusal != nil && tangram.CodeOf(err) == tangram.CodePolicyDenied {
		return nil, refusal
	}
	if answer, ok := errtype.As[*tangram.APIError](err); ok && client.hint != nil {
		if hint := client.hint(call.Graph, call.Target.Target, answer.Status); hint != "" {
			answer.Message += "; " + hint
		}
	}
	return result, err
}

type subjectKey struct{}

// WithSubject names the caller that an identity provider vouches for, in the audit lines of a [Local] backend.
func WithSubject(ctx context.Context, subject string) context.Context {
	return context.WithValue(ctx, subjectKey{}, subject)
}

var errNoFolder = errors.New("this server has no folder for files; its operator can start it with --files DIR")

// noFolder answers an upload with what it lacks.
type noFolder struct{}

func (noFolder) Open(string) (fs.File, error) { return nil, errNoFolder }
