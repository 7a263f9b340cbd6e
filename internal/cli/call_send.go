package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/cli/inputs"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func sendingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "max-items", Usage: "collect up to `N` items of all pages, or of a stream", DefaultText: "one response"},
		&cli.StringFlag{Name: "files", Usage: "the `DIR` that holds the files that the input names as {\"file\": NAME}, and that --output writes to"},
		&cli.StringFlag{Name: "output", Usage: "stream the response's body to the new file `NAME` in the --files folder"},
		&cli.BoolFlag{Name: "dry-run", Usage: "show the policy's decision and the request, without credentials, and send nothing"},
		&cli.BoolFlag{Name: "trace", Usage: "print each stage and attempt, with its duration, to standard error"},
		&cli.IntFlag{Category: connectionCategory, Name: "retries", Value: 2, Usage: "repeat a call up to `N` times after a rate limit, or a passing fault if that is safe"},
		&cli.StringFlag{Category: connectionCategory, Name: "idempotency-key", Usage: "the `KEY` by which the server recognises a repeated call"},
	}
}

// A sending is one run of the call command, from when its action and input are known.
type sending struct {
	*program
	c        *cli.Context
	client   *tangram.Client
	graph    *ir.Graph
	target   ir.Target
	policy   ir.Policy // of the flags, the configuration and a skill's scopes
	words    []inputs.Word
	input    json.RawMessage
	uploads  inputs.Uploads
	request  *tangram.Request // of --raw, in the place of target and input
	denied   bool             // by --deny or --only
	endpoint string           // of a connector's connected call
	account  account

	ownServer tangram.Option // the base URL that the source's own address gives, if any
	session   string         // "attached" if the call goes to an app that was running

	opts []tangram.Option // of the flags that only say how the call is sent
}

func (s *sending) run() error {
	c := s.c
	surface := agent.Surface{MaxItems: "--max-items", SaveAs: "--output", Remedy: s.remedy}
	call := agent.Call{Target: agent.Target{Target: s.target}, Input: s.input, MaxItems: c.Int("max-items"), SaveAs: c.String("output"), Wait: c.Bool("wait")}
	if err := s.checkFlags(); err != nil {
		return err
	}
	waiting, err := s.waitOptions()
	if err != nil {
		return err
	}
	if err := surface.Check(call); err != nil {
		return err
	}
	files, err := openFiles(c)
	if err != nil {
		return err
	}
	s.opts = append(waiting, tangram.WithRetries(c.Int("retries")))
	var folder fs.FS
	if files != nil {
		defer files.Close()
		folder = files.FS()
	}
	s.opts = append(s.opts, tangram.WithFiles(s.uploads.Over(folder)))
	if key := c.String("idempotency-key"); key != "" {
		s.opts = append(s.opts, tangram.WithIdempotencyKey(key))
	}
	if c.Bool("trace") {
		s.opts = append(s.opts, tangram.WithTrace(s.printTrace))
	}
	if c.Bool("dry-run") {
		return s.dryRun(surface)
	}
	audit, closeAudit, err := s.openAudit(c)
	if err != nil {
		return err
	}
	defer closeAudit()
	sender := agent.Sender{Client: s.client, Options: slices.Concat(s.opts, audit), Guard: agent.NoGuard, Files: files, Request: s.request}
	if c.Bool("raw-response") {
		return s.printRawResponse(surface, sender, call)
	}
	result, err := surface.Do(c.Context, call, sender.Send)
	if err != nil {
		return err
	}
	return s.printResult(result)
}

// openFiles returns the folder of --files, or nil.
func openFiles(c *cli.Context) (*agent.Folder, error) {
	if !c.IsSet("files") {
		return nil, nil
	}
	files, err := agent.OpenFolder(c.String("files"))
	if err != nil {
		return nil, console.InvalidArguments("--files must name a folder: %v", err)
	}
	return files, nil
}

func (s *sending) hasFiles() bool { return s.c.IsSet("files") || s.uploads.Over(nil) != nil }

func (s *sending) checkFlags() error {
	switch c, collects := s.c, s.c.IsSet("max-items"); {
	case collects && c.Int("max-items") < 1:
		return console.InvalidArguments("--max-items is at least 1, not %d", c.Int("max-items"))
	case collects && s.request != nil:
		return console.InvalidArguments("--raw sends one request; leave out --max-items")
	case c.Bool("raw-response") && (collects || c.IsSet("output")):
		return console.InvalidArguments("--raw-response prints one response; leave out --max-items and --output")
	case c.IsSet("output") && (c.String("output") == "" || !c.IsSet("files")):
		return console.InvalidArguments("--output names a file in a folder; give its name, and the folder with --files DIR")
	case c.Int("retries") < 0:
		return console.InvalidArguments("--retries is at least 0, not %d", c.Int("retries"))
	case c.IsSet("idempotency-key") && c.String("idempotency-key") == "":
		return console.InvalidArguments("--idempotency-key is empty; give a key that is unique to this change")
	}
	return nil
}

// remedy says what to do about a failed call, in the words of the command line.
func (s *sending) remedy(err error) string {
	breach, breached := errtype.As[*tangram.ScopeError](err)
	switch e, streams := agent.ErrorOf(err), s.request == nil && s.target.Binding.Stream != nil; {
	case errors.Is(err, tangram.ErrStillRunning):
		return "to wait longer, add --wait-timeout DURATION"
	case breached && e.Code == tangram.CodePolicyDenied:
		return scopeRemedies[breach.Kind]
	case errors.Is(err, tangram.ErrOtherAction) && s.c.Bool("wait") && e.MayHaveHappened:
	case errors.Is(err, tangram.ErrOtherAction):
		return "to reach that action, call it by its name"
	case e.Code == tangram.CodePolicyDenied:
		return deniedRemedies[s.decideIfAllowed()]
	case e.Code == tangram.CodeConfirmationRequired:
		return "to send it, add --confirm"
	case errors.Is(err, tangram.ErrNoBaseURL) && s.account.profile != "" && s.graph.Connector != nil:
		return "name the server with --endpoint URL"
	case errors.Is(err, tangram.ErrNoBaseURL):
		return "name the server with --backend URL"
	case e.Code == tangram.CodeInvalidInput && !s.hasFiles() && bytes.Contains(s.input, []byte(`"file"`)):
		return `to send {"file": NAME} as a file, name its folder with --files DIR`
	case e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden:
		return s.account.hint(s.graph, s.target, e.Status)
	case e.Status == http.StatusNotAcceptable:
		return "to ask for another media type, add --header 'Accept: TYPE'"
	case errors.Is(err, context.DeadlineExceeded) && streams && !s.c.IsSet("max-items") && !s.c.IsSet("output"):
		return "to read a part of a stream, add --max-items N"
	}
	return ""
}

var scopeRemedies = map[tangram.ScopeFault]string{
	tangram.ScopeOutside: "to call it, name it with --unpinned beside the pin",
	tangram.ScopePin:     "a pinned input is filled in, so it can be left out",
}

var deniedRemedies = map[ir.Decision]string{
	ir.Denied:               "remove the --deny pattern that matches it, or add it to any --only",
	ir.ConfirmationRequired: "to send it, add --allow-mutation --confirm",
	ir.Allowed:              "to send it, add --allow-mutation",
}

// decideIfAllowed returns what the policy would say of the call with --allow-mutation and without --confirm.
func (s *sending) decideIfAllowed() ir.Decision {
	if s.request == nil {
		return ir.PolicyMatch{Allow: true, Deny: s.denied}.Rule(s.target).Decision
	}
	preview, err := s.preview(s.client.With(s.runtimePolicy(ir.Policy{Allow: []string{"*"}, Deny: s.policy.Deny, Only: s.policy.Only})))
	if err != nil {
		return ""
	}
	return ir.Decision(preview.Decision)
}
