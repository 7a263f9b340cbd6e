package conformance

import (
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// extras returns the options that go around the document.
func (o options) extras() (opts []tangram.Option) {
	if o.Validate != nil && !*o.Validate {
		opts = append(opts, tangram.WithoutValidation())
	}
	for _, name := range slices.Sorted(maps.Keys(o.ExtraQuery)) {
		opts = append(opts, tangram.WithQuery(name, o.ExtraQuery[name]...))
	}
	for _, name := range slices.Sorted(maps.Keys(o.ExtraBody)) {
		opts = append(opts, tangram.WithBodyField(name, o.ExtraBody[name]))
	}
	if o.ContentType != "" {
		opts = append(opts, tangram.WithContentType(o.ContentType))
	}
	return opts
}

// rawCall returns the status and the text of a call's raw response.
func rawCall(t *testing.T, client *tangram.Client, ref string, input []byte) (any, error) {
	var resp *tangram.Response
	if _, err := client.Call(t.Context(), ref, input, tangram.WithRawResponse(&resp)); err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	return map[string]any{"status": resp.Status, "body": string(body)}, err
}
