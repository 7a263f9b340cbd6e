package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// printResult also prints the items that came before a failure, and then returns that.
func (s *sending) printResult(result *agent.Result) error {
	answer, stoppedBy := result.Answer, result.StoppedBy
	result.BindingID, result.StoppedBy = answer.BindingID, nil
	if s.c.IsSet("max-items") {
		result.More = &answer.More
	}
	data := struct {
		*agent.Result
		Session  string `json:"session,omitempty"`
		Endpoint string `json:"endpoint,omitempty"`
	}{result, s.session, s.endpoint}
	if stoppedBy != nil && s.Envelopes {
		return cmp.Or[error](s.Envelope(data, stoppedBy), console.ExitStatus(3))
	}
	err := s.Succeed(data, func(w io.Writer) { s.printText(w, result, stoppedBy == nil) })
	if stoppedBy != nil {
		return stoppedBy
	}
	return err
}

func (s *sending) printText(w io.Writer, result *agent.Result, succeeded bool) {
	switch answer := result.Answer; {
	case s.c.IsSet("output"):
		console.Printf(w, "Saved %s as %s\n", console.Count(int(answer.Written), "byte"), s.c.String("output"))
	case answer.Kind == tangram.KindJSON:
		s.printJSON(w, answer.Body)
		if answer.More && succeeded {
			console.Printf(w, "%s\n", s.moreNote(answer.Total))
		}
	case answer.Kind == tangram.KindText:
		console.Printf(w, "%s\n", answer.Body)
	case answer.Kind == tangram.KindBinary:
		console.Printf(w, "%s of %s; --json gives them in base64, and --output saves them\n", console.Count(len(answer.Body), "byte"), result.ContentType)
	default:
		console.Printf(w, "Done (status %d)\n", answer.Status)
		if result.Location != "" {
			console.Printf(w, "Location: %s\n", result.Location)
		}
	}
}

// moreNote tells a person that a result is a part of a longer list.
func (s *sending) moreNote(total int64) string {
	note := "There may be more"
	if total > 0 {
		note = "There are " + console.Count(int(total), "item") + " in all"
	}
	switch {
	case s.c.IsSet("max-items"):
		return note + "; raise --max-items"
	case s.request == nil:
		return note + "; to collect them, add --max-items N"
	}
	return note
}

// preview returns what client would send.
func (s *sending) preview(client *tangram.Client) (*tangram.Preview, error) {
	preview, err := s.render(client)
	if err == nil && preview.Decision == tangram.ConfirmationRequired && preview.Reason != "" && s.confirmsRules() {
		preview.Decision = tangram.Allowed
	}
	return preview, err
}

func (s *sending) render(client *tangram.Client) (*tangram.Preview, error) {
	if s.request == nil {
		return client.DryRun(s.c.Context, s.target.Binding.ID, s.input, s.opts...)
	}
	preview := new(tangram.Preview)
	_, err := client.With(tangram.WithDryRun(preview)).Do(s.c.Context, *s.request, s.opts...)
	if tangram.CodeOf(err) != tangram.CodeDryRun {
		return nil, err
	}
	return preview, nil
}

// dryRun succeeds whatever the policy decides: the decision is its result.
func (s *sending) dryRun(surface agent.Surface) error {
	preview, err := s.preview(s.client)
	if err != nil {
		return surface.Explain(err)
	}
	data := struct {
		*tangram.Preview
		DryRun bool   `json:"dryRun"`
		Curl   string `json:"curl"`
	}{preview, true, preview.Curl()}
	return s.Succeed(data, func(w io.Writer) {
		name, verdict := "The request", "would refuse it"
		if s.request == nil {
			name = s.target.Action.Ref()
		}
		switch preview.Decision {
		case tangram.Allowed:
			verdict = "would allow it"
		case tangram.ConfirmationRequired:
			verdict = "would refuse it without --confirm"
		}
		if preview.Reason != "" && preview.Decision != tangram.Allowed {
			verdict += ": " + preview.Reason
		}
		console.Printf(w, "Nothing was sent. %s is %s, and the policy %s.\n", name, preview.Effect, verdict)
		for _, sentence := range s.limits() {
			console.Printf(w, "  %s\n", sentence)
		}
		console.Printf(w, "\n%s\n", data.Curl)
	})
}

// limits says in plain words which pins, rules and hidden fields hold for the call.
func (s *sending) limits() []string {
	if s.request != nil {
		return s.graph.ScopeSentences(s.policy.Scopes)
	}
	return agent.Limits(s.graph, s.policy.Scopes, s.target)
}

func (s *sending) printTrace(_ context.Context, trace tangram.Trace) {
	var text strings.Builder
	console.Printf(&text, "%s (%s %s) took %s\n", trace.Action, trace.Method, trace.Path, milliseconds(trace.Duration))
	for _, stage := range trace.Stages {
		console.Printf(&text, "  %-11s %11s", stage.Name, milliseconds(stage.Duration))
		if stage.Name == "send" {
			console.Printf(&text, "  attempt %d", stage.Attempt)
			if stage.Status != 0 {
				console.Printf(&text, ", status %d", stage.Status)
			}
		}
		if code := tangram.CodeOf(stage.Err); code != "" {
			console.Printf(&text, "  [%s]", code)
		}
		text.WriteByte('\n')
	}
	console.Printf(s.Stderr, "%s", console.Printable(text.String()))
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
