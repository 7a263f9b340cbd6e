package server

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

// streamLength is the number of items in a stream.
const streamLength = 3

func streamType(spec *ir.Stream) string {
	usual := "application/x-ndjson"
	if spec.Kind == ir.ServerSentEvents {
		usual = "text/event-stream"
	}
	return concrete(spec.Accept, usual)
}

func wantsStream(call *wire.Call) bool {
	spec := call.Binding.Stream
	if spec == nil || spec.Only {
		return spec != nil
	} else if len(spec.When) > 0 {
		on, _ := fake.At(call.Input, spec.When)
		return on == true
	}
	first, _, _ := strings.Cut(call.Request.Header.Get("Accept"), ",")
	return wire.MediaType(first) == wire.MediaType(streamType(spec))
}

// stream makes up a few items, none of which reports an error.
func (s *Server) stream(call *wire.Call, declared *ir.Response, status int) *reply {
	spec := call.Binding.Stream
	r := &reply{Answer: wire.Answer{Status: status, Header: s.headers(call, declared)}, contentType: streamType(spec)}
	var items []any
	for i := range streamLength {
		item := s.streamItem(spec, call.Binding.ID+strconv.Itoa(i), i > 0)
		items, r.chunks = append(items, item), append(r.chunks, frame(spec, item))
	}
	if spec.Sentinel != "" {
		r.chunks = append(r.chunks, frame(&ir.Stream{Kind: spec.Kind, Data: ir.TextData}, spec.Sentinel))
	}
	r.Value = items
	return r
}

func (s *Server) streamItem(spec *ir.Stream, key string, fresh bool) (item any) {
	schema := cmp.Or(spec.Item, anything)
	choices := []*ir.Schema{schema}
	if union := s.g.Resolve(schema).Union; union != nil {
		for _, v := range union.Variants {
			choices = append(choices, v.Schema)
		}
	}
	for _, choice := range choices {
		item = s.faker.Value(choice, fake.Options{Key: key, Fresh: fresh})
		if _, has := fake.At(item, ir.Path{spec.ErrorKey}); has {
			item = s.edit(schema, item, ir.Path{spec.ErrorKey}, fake.Absent, nil)
		}
		failure, _ := fake.At(item, ir.Path{spec.ErrorKey})
		if name, _ := fake.At(item, ir.Path{"event"}); failure == nil && name != cmp.Or(spec.ErrorEvent, "error") {
			break
		}
	}
	return item
}

// frame writes one item as a line or an event.
func frame(spec *ir.Stream, item any) (text []byte) {
	if spec.Unwrap != "" {
		item = map[string]any{spec.Unwrap: item}
	}
	if event, ok := item.(map[string]any); ok && (spec.Data == ir.TextEvent || spec.Data == ir.JSONEvent) {
		for _, name := range []string{"event", "id", "retry"} {
			if event[name] != nil {
				text = fmt.Appendf(text, "%s: %s\n", name, strings.Join(strings.Fields(fake.Text(event[name])), " "))
			}
		}
		item = event["data"]
	}
	data := string(ir.Marshal(item))
	if spec.Data == ir.TextData || spec.Data == ir.TextEvent {
		data = fake.Text(item)
	}
	if spec.Kind == ir.JSONLines && strings.Contains(spec.Accept, "json-seq") {
		return fmt.Appendf(text, "\x1e%s\n", data)
	} else if spec.Kind == ir.JSONLines {
		return fmt.Appendf(text, "%s\n", data)
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(data, "\r", ""), "\n") {
		text = fmt.Appendf(text, "data: %s\n", line)
	}
	return append(text, '\n')
}
