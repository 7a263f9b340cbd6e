package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// preview returns what client would send.
func (s *sending) preview(client *tangram.Client) (*tangram.Preview, error) {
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
func (s *sending) dryRun() error {
	preview, err := s.preview(s.client)
	if err != nil {
		return s.failure(err)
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
		console.Printf(w, "Nothing was sent. %s is %s, and the policy %s.\n\n%s\n", name, preview.Effect, verdict, data.Curl)
	})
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
