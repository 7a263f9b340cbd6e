package cli

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/folder"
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

// A sending is one call, from when its action and input are known.
type sending struct {
	*program
	c        *cli.Context
	client   *tangram.Client
	target   ir.Target
	input    json.RawMessage
	request  *tangram.Request // of --raw, in the place of target and input
	denied   bool             // by a --deny pattern
	endpoint string           // of a connected call

	ownServer tangram.Option // the base URL that the source's own address gives, if any
	attached  bool           // to an app that was running

	folder *folder.Folder
	opts   []tangram.Option
}

func (s *sending) run() error {
	if err := s.checkFlags(); err != nil {
		return err
	}
	s.opts = s.flagOptions()
	if s.c.IsSet("files") {
		var err error
		if s.folder, err = folder.Open(s.c.String("files")); err != nil {
			return console.InvalidArguments("--files must name a folder: %v", err)
		}
		defer s.folder.Close()
		s.opts = append(s.opts, s.folder.Uploads())
	}
	if s.c.Bool("dry-run") {
		return s.dryRun()
	}
	audit, closeAudit, err := s.openAudit(s.c)
	if err != nil {
		return err
	}
	defer closeAudit()
	s.opts = append(s.opts, audit...)
	switch {
	case s.c.IsSet("max-items"):
		return s.collect()
	case s.c.IsSet("output"):
		return s.download()
	case s.c.Bool("raw-response"):
		return s.printRawResponse()
	}
	result, err := s.send()
	if err != nil {
		return s.failure(err)
	}
	return s.printResult(result)
}

// send makes a call with one response.
func (s *sending) send(more ...tangram.Option) (*tangram.Result, error) {
	opts := slices.Concat(s.opts, more)
	if s.request != nil {
		return s.client.Do(s.c.Context, *s.request, opts...)
	}
	return s.client.Call(s.c.Context, s.target.Binding.ID, s.input, opts...)
}

func (s *sending) checkFlags() error {
	c, b := s.c, s.target.Binding
	switch collects := c.IsSet("max-items"); {
	case collects && c.Int("max-items") < 1:
		return console.InvalidArguments("--max-items is at least 1, not %d", c.Int("max-items"))
	case collects && s.request != nil:
		return console.InvalidArguments("--raw sends one request; leave out --max-items")
	case c.Bool("raw-response") && (collects || c.IsSet("output")):
		return console.InvalidArguments("--raw-response prints one response; leave out --max-items and --output")
	case collects && b.Paging == nil && b.UnknownPaging == nil && b.Stream == nil && b.Method != http.MethodGet: // any GET may send a Link
		return console.InvalidArguments("%s has neither pages nor a stream; leave out --max-items", s.target.Action.Ref())
	case collects && c.IsSet("output"):
		return console.InvalidArguments("--output saves one response; leave it out, and redirect the items that --max-items prints")
	case c.IsSet("output") && !c.IsSet("files"):
		return console.InvalidArguments("--output names a file in a folder; name that with --files DIR")
	case c.Int("retries") < 0:
		return console.InvalidArguments("--retries is at least 0, not %d", c.Int("retries"))
	case c.IsSet("idempotency-key") && c.String("idempotency-key") == "":
		return console.InvalidArguments("--idempotency-key is empty; give a key that is unique to this change")
	}
	return nil
}

func (s *sending) flagOptions() []tangram.Option {
	opts := []tangram.Option{tangram.WithRetries(s.c.Int("retries"))}
	if key := s.c.String("idempotency-key"); key != "" {
		opts = append(opts, tangram.WithIdempotencyKey(key))
	}
	if s.c.Bool("trace") {
		opts = append(opts, tangram.WithTrace(s.printTrace))
	}
	return opts
}

// collect also prints the items that came before a failure.
func (s *sending) collect() error {
	result, err := s.client.Collect(s.c.Context, s.target.Binding.ID, s.input, s.c.Int("max-items"), s.opts...)
	if result == nil {
		return s.failure(err)
	}
	data := map[string]any{"bindingId": result.BindingID, "result": result, "more": result.More}
	if f, failed := errors.AsType[*console.Failure](s.failure(err)); failed && s.Envelopes {
		if err := s.Envelope(map[string]any{"ok": false, "error": f, "data": data}); err != nil {
			return err
		}
		return console.ExitStatus(3)
	}
	printErr := s.Succeed(data, func(w io.Writer) {
		if console.PrintJSON(w, result.Body); result.More && err == nil {
			console.Printf(w, "There may be more; raise --max-items\n")
		}
	})
	if err != nil {
		return s.failure(err)
	}
	return printErr
}

// saveTo makes the call, and streams the response's body to w.
func (s *sending) saveTo(w io.Writer) (*tangram.Result, error) {
	if s.request == nil {
		return s.client.Download(s.c.Context, s.target.Binding.ID, s.input, w, s.opts...)
	}
	var resp *tangram.Response
	result, err := s.send(tangram.WithRawResponse(&resp))
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	result.Written, err = io.Copy(w, resp.Body)
	return result, err
}

func (s *sending) download() error {
	var result *tangram.Result
	name := s.c.String("output")
	err := s.folder.Save(name, func(w io.Writer) (err error) {
		result, err = s.saveTo(w)
		return err
	})
	if _, ok := errors.AsType[*folder.NameError](err); ok {
		return console.InvalidArguments("--output: %v", err)
	} else if _, ok := errors.AsType[*tangram.Error](err); ok {
		return s.failure(err)
	} else if err != nil {
		return &console.Failure{Code: console.CodeOutputFailed, Message: "the call was made, but its response could not be saved: " + err.Error()}
	}
	saved := map[string]any{"file": name, "bytes": result.Written, "contentType": result.Header.Get("Content-Type")}
	return s.Succeed(map[string]any{"bindingId": result.BindingID, "result": saved}, func(w io.Writer) {
		console.Printf(w, "Saved %s as %s\n", console.Count(int(result.Written), "byte"), name)
	})
}
