package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/folder"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Connection is an API that this process calls itself.
type Connection struct {
	Graph   func() (*ir.Graph, error)
	Grants  mcp.Grants
	Options []tangram.Option
	Files   *folder.Folder // of uploads and downloads, or nil
}

// Local returns the backend that calls the APIs directly, under one policy for
// every caller. It reads no graph before a tool is called.
func Local(connections ...Connection) Backend {
	l := &local{links: map[*API]link{}}
	l.apis = sync.OnceValues(func() ([]*API, error) { return l.open(connections) })
	return l
}

type local struct {
	apis  func() ([]*API, error)
	links map[*API]link // complete once apis has returned
}

type link struct {
	Connection
	client func() *tangram.Client
}

func (l *local) open(connections []Connection) ([]*API, error) {
	apis := make([]*API, len(connections))
	for i, c := range connections {
		g, err := c.Graph()
		if err != nil {
			return nil, refuse(tangram.CodeGraphInvalid, "the graph cannot be read: %v; the operator must generate it again", err)
		}
		apis[i] = NewAPI(g)
		l.links[apis[i]] = link{c, sync.OnceValue(func() *tangram.Client {
			return tangram.NewClient(tangram.NewTable(string(g.Table(ir.Policy{}).JSON())), c.Options...)
		})}
	}
	return apis, nil
}

func (l *local) APIs(context.Context) ([]*API, error) { return l.apis() }

func (l *local) Decide(_ context.Context, a Action) tangram.Decision {
	switch grants := l.links[a.API].Grants; {
	case grants.Refuses(a.Target):
		return tangram.Denied
	case grants.Asks(a.Target):
		return tangram.ConfirmationRequired
	}
	return tangram.Allowed
}

func (l *local) Call(ctx context.Context, call Call) (*tangram.Result, error) {
	c := l.begin(call)
	result, err := c.client.Call(ctx, call.Binding.ID, call.Input, c.options...)
	c.guard.HideResult(result)
	return result, c.shown(err)
}

func (l *local) Collect(ctx context.Context, call Call, limit int) (*tangram.Result, error) {
	c := l.begin(call)
	result, err := c.client.Collect(ctx, call.Binding.ID, call.Input, limit, c.options...)
	c.guard.HideItems(result)
	return result, c.shown(err)
}

func (l *local) Save(ctx context.Context, call Call, name string) (*tangram.Result, error) {
	files := l.links[call.API].Files
	if files == nil {
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: %v", errNoFolder)
	}
	c, saved := l.begin(call), savedFile{File: name}
	err := files.Save(name, func(file io.Writer) error { return c.download(ctx, call, file, &saved) })
	if misnamed, ok := errors.AsType[*folder.NameError](err); ok {
		return nil, refuse(tangram.CodeInvalidArguments, "not sent: %s: %v", mcp.SaveAs, misnamed)
	} else if tangram.CodeOf(err) == tangram.CodeInternalError {
		return nil, refuse("output_failed", "the call was made, but its response could not be saved: %v", err)
	} else if err != nil {
		return nil, c.shown(err)
	}
	return &tangram.Result{Kind: tangram.KindJSON, Body: marshal(saved)}, nil
}

// A savedFile is the result of a call whose response went to a file.
type savedFile struct {
	File        string `json:"file"`
	Bytes       int64  `json:"bytes"`
	ContentType string `json:"contentType"`
	Hidden      int    `json:"hidden,omitempty"` // how many secrets the file lacks
}

// A localCall is one call with all that applies to it.
type localCall struct {
	client  *tangram.Client
	options []tangram.Option
	guard   agent.Guard
	refusal *agent.Refusal
}

const likelyReadRefusal = "it looks like a read, but counts as Irreversible until the server's operator accepts such reads with --accept-likely-reads"

// begin leaves a refused call to the runtime as a denied one, so that it is validated and audited like any other.
func (l *local) begin(call Call) *localCall {
	link := l.links[call.API]
	grant := link.Grants.Of(call.Target)
	c := &localCall{client: link.client(), guard: call.API.Guard(call.Target, grant.Reveal)}
	var files fs.FS = noFolder{}
	if link.Files != nil {
		files = link.Files.FS()
	}
	if grant.Decide(call.Action.Action) != ir.Denied {
		c.refusal = cmp.Or(c.guard.Check(call.Input), c.guard.CheckFiles(call.Input), c.guard.CheckUploads(call.Input, files))
	}
	if call.Action.Action.LikelyRead && !grant.Deny && !grant.Allow {
		c.refusal = &agent.Refusal{Code: tangram.CodePolicyDenied, Message: call.Action.Action.Ref() + ": not sent: " + likelyReadRefusal}
	}
	policy := tangram.Policy{Confirm: call.Confirm, Decide: func(b tangram.Binding) tangram.Decision {
		if b.ID == call.Binding.ID && c.refusal == nil {
			return tangram.Decision(grant.Decide(call.Action.Action))
		}
		other, err := call.API.Graph.Lookup(b.ID)
		if err != nil || c.refusal != nil || !c.guard.MayReach(other, link.Grants.Of(other).Reveal) {
			return tangram.Denied
		}
		return tangram.Decision(link.Grants.Of(other).DecideForAgent(other.Action))
	}}
	c.options = []tangram.Option{tangram.WithPolicy(policy), tangram.WithAgentView(), tangram.WithRedactedAnswers(), tangram.WithFiles(files)}
	return c
}

// shown returns err as the agent may read it.
func (c *localCall) shown(err error) error {
	if c.refusal != nil && tangram.CodeOf(err) == tangram.CodePolicyDenied {
		return c.refusal
	}
	c.guard.HideError(err)
	return err
}

func (c *localCall) download(ctx context.Context, call Call, file io.Writer, saved *savedFile) error {
	var body struct{ *agent.Filter } // which depends on the response's type
	start := tangram.OnResponse(func(_ int, header http.Header) {
		body.Filter, saved.ContentType = c.guard.Filter(countingWriter{file, &saved.Bytes}, header, false), header.Get("Content-Type")
	})
	if _, err := c.client.Download(ctx, call.Binding.ID, call.Input, &body, append(c.options, start)...); err != nil {
		return err
	}
	err := body.Close()
	saved.Hidden = body.Hidden()
	return err
}

type countingWriter struct {
	to      io.Writer
	written *int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	n, err := w.to.Write(data)
	*w.written += int64(n)
	return n, err
}

var errNoFolder = errors.New("this server has no folder for files; its operator can start it with --files DIR")

// noFolder answers an upload with what it lacks.
type noFolder struct{}

func (noFolder) Open(string) (fs.File, error) { return nil, errNoFolder }
