package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// wrongDocumentFlags belong to call alone: an agent has no way around the document.
func wrongDocumentFlags() []cli.Flag {
	const category = "When the document is wrong:"
	return []cli.Flag{
		&cli.BoolFlag{Category: category, Name: "no-validate", Usage: "send an input that its schemas refuse"},
		&cli.StringSliceFlag{Category: category, Name: "query", Usage: "set a query parameter, declared or not: `NAME=VALUE`"},
		&cli.StringSliceFlag{Category: category, Name: "body-field", Usage: "set a field of the body, declared or not, to JSON or else to text: `NAME=VALUE`"},
		&cli.StringFlag{Category: category, Name: "content-type", Usage: "encode and send the body as the media `TYPE`"},
		&cli.BoolFlag{Category: category, Name: "raw", Usage: "send a request that the document lacks: REF is 'METHOD /path', and the input is the body"},
		&cli.BoolFlag{Category: category, Name: "raw-response", Usage: "stream the response's body to standard output, and its status and headers to standard error"},
	}
}

func extraOptions(c *cli.Context) (opts []tangram.Option, err error) {
	if c.Bool("no-validate") {
		opts = append(opts, tangram.WithoutValidation())
	}
	if c.IsSet("content-type") {
		opts = append(opts, tangram.WithContentType(c.String("content-type")))
	}
	query := map[string][]string{}
	for _, flag := range c.StringSlice("query") {
		name, value, ok := strings.Cut(flag, "=")
		if !ok {
			return nil, console.InvalidArguments("--query is NAME=VALUE, with an equals sign")
		}
		query[name] = append(query[name], value)
		opts = append(opts, tangram.WithQuery(name, query[name]...))
	}
	for _, flag := range c.StringSlice("body-field") {
		name, text, ok := strings.Cut(flag, "=")
		switch {
		case !ok:
			return nil, console.InvalidArguments("--body-field is NAME=VALUE, with an equals sign")
		case json.Valid([]byte(text)):
			opts = append(opts, tangram.WithBodyField(name, json.RawMessage(text)))
		case strings.IndexAny(text, `{["`) == 0:
			return nil, console.InvalidArguments("--body-field %s starts as JSON and is not; to send it as text, write it as a JSON string", name)
		default:
			opts = append(opts, tangram.WithBodyField(name, text))
		}
	}
	return opts, nil
}

// rawRequest reads the REF and the input of call --raw. Input is nil if none was given.
func rawRequest(c *cli.Context, ref string, input *tree.Node) (*tangram.Request, error) {
	method, path, ok := strings.Cut(ref, " ")
	if !ok {
		return nil, console.InvalidArguments("with --raw, REF is a method and a path, such as 'GET /status'; %q is not", ref)
	}
	req := &tangram.Request{Method: strings.ToUpper(method), Path: path}
	read := req.Method == http.MethodGet || req.Method == http.MethodHead
	switch {
	case input == nil, read && input.Is(tree.Object) && len(input.Items) == 0:
	case read && !c.IsSet("content-type"):
		return nil, console.InvalidArguments("with --raw, the input is the body; give a %s its parameters with --query, or a body with --content-type", req.Method)
	case input.Is(tree.String):
		req.Body = input.Str()
	default:
		req.Body = json.RawMessage(input.JSON())
	}
	return req, nil
}

// runtimePolicy takes the place of the table's lists. Its patterns may be routes that no action has.
func (s *sending) runtimePolicy(policy ir.Policy) tangram.Option {
	actions := func(patterns []string) (list []tangram.Action) {
		for _, pattern := range patterns {
			list = append(list, tangram.Action(pattern))
		}
		return list
	}
	own := tangram.Policy{Allow: actions(policy.Allow), Confirmed: actions(policy.Confirmed), Deny: actions(s.graph.Denials(policy))}
	if s.confirmsRules() {
		own.Confirm = func(_ context.Context, call tangram.Call) (bool, error) { return len(call.BrokenRules()) > 0, nil }
	}
	return tangram.WithPolicy(own)
}

// printRawResponse passes the body on as it arrives. Only for a terminal is it made printable.
func (s *sending) printRawResponse(surface agent.Surface, sender agent.Sender, call agent.Call) error {
	var resp *tangram.Response
	sender.Options = append(sender.Options, tangram.WithRawResponse(&resp))
	if _, err := sender.Send(s.c.Context, call); err != nil {
		return surface.Explain(err)
	}
	defer func() { _ = resp.Body.Close() }()
	s.Envelopes = false                                                        // standard output is the body's from here on
	if resp.Header["Link"] != nil && ir.HiddenFields(s.policy.Scopes) != nil { // it may hold a hidden cursor or id
		resp.Header.Set("Link", agent.Marker)
	}
	var head strings.Builder
	_ = resp.Header.Write(&head) // a Builder does not fail
	console.Printf(s.Stderr, "HTTP %d\n%s\n", resp.Status, console.Printable(strings.ReplaceAll(head.String(), "\r\n", "\n")))
	pass := io.Copy
	if console.IsTerminal(s.Stdout) {
		pass = copyPrintable
	}
	_, err := pass(s.Stdout, resp.Body)
	switch tangram.CodeOf(err) {
	case "":
		return nil
	case tangram.CodeInternalError:
		return agent.Errorf(agent.CodeOutputFailed, "the call was made, but its response could not be written: %v", err)
	}
	return surface.Explain(err)
}

// copyPrintable goes a line at a time, so that no character is split.
func copyPrintable(to io.Writer, from io.Reader) (written int64, err error) {
	for lines := bufio.NewReader(from); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		n, writeErr := io.WriteString(to, console.Printable(line))
		written += int64(n)
		if writeErr != nil {
			return written, writeErr
		}
	}
	if err == io.EOF { // an error that only wraps it is a body cut short
		return written, nil
	}
	return written, err
}
