package tangram

import (
	"context"
	"encoding/json"
	"iter"
)

// Pages is what a generated ListAll method calls, with the arguments of
// [Client.Invoke]. It yields the items of every page; an error is the last thing yielded.
func Pages[T any](ctx context.Context, c *Client, key string, params any, opts []Option) iter.Seq2[T, error] {
	return sequence[T](func(s *sink) error { return c.walkTyped(ctx, key, params, opts, walkPages, s) })
}

// Events is what a generated streaming method calls, with the arguments of
// [Client.Invoke]. Leaving the loop closes the stream; an error is the last thing yielded.
func Events[T any](ctx context.Context, c *Client, key string, params any, opts []Option) iter.Seq2[T, error] {
	return sequence[T](func(s *sink) error { return c.walkTyped(ctx, key, params, opts, walkEvents, s) })
}

// Items yields the events of the action that ref names if it streams, and else the items of all its pages.
func (c *Client) Items(ctx context.Context, ref string, input json.RawMessage, opts ...Option) iter.Seq2[json.RawMessage, error] {
	return sequence[json.RawMessage](func(s *sink) error { return c.walkUntyped(ctx, ref, input, opts, s) })
}

// Collect returns up to limit of what [Client.Items] yields, as a JSON array with the last
// response's status and headers. It stops early, with More set, at the limit on a
// response's size. After a failure it returns the items so far, if any, beside the error.
func (c *Client) Collect(ctx context.Context, ref string, input json.RawMessage, limit int, opts ...Option) (*Result, error) {
	if limit < 1 {
		return nil, badArgument("the number of items must be at least 1, not %d", limit)
	}
	var item json.RawMessage
	body, count, s := []byte{'['}, 0, &sink{target: &item}
	s.emit = func() bool {
		count++
		if count > 1 {
			body = append(body, ',')
		}
		body = append(body, viewed(s.call, item)...)
		return count < limit && len(body) < s.call.limits.ResponseBytes
	}
	err := c.walkUntyped(ctx, ref, input, opts, s)
	if err != nil && count == 0 {
		return nil, err
	}
	return &Result{
		BindingID: s.call.entry.ID, Status: s.resp.Status, Header: s.resp.Header,
		Kind: KindJSON, Body: append(body, ']'), More: s.stopped && !s.exhausted || err != nil,
	}, err
}

// A sink takes the items of pages or of a stream. It keeps all but [sequence] free of type parameters.
type sink struct {
	target any         // points to where the next item is decoded
	emit   func() bool // hands that item over, and reports whether more are wanted

	call      *call
	resp      *Response // the one being read
	stopped   bool      // emit has said no
	exhausted bool      // the last item is known to have been handed over
}

func sequence[T any](walk func(*sink) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var item, none T
		s := &sink{target: &item, emit: func() bool { return yield(item, nil) }}
		if err := walk(s); err != nil && !s.stopped {
			yield(none, err)
		}
	}
}

// put decodes an item and hands it over.
func (s *sink) put(item []byte) error {
	if err := unmarshal(item, s.target, s.call.limits.Depth); err != nil {
		return decodeError(s.call, s.resp, item, "has an item that cannot be read as the declared JSON: "+err.Error())
	}
	s.stopped = !s.emit()
	return nil
}

// wantsEvents settles a binding that has both pages and a stream by the input that turns streaming on.
func (e *entry) wantsEvents(input *object) bool {
	stream := e.Stream
	return stream != nil && (e.Paging == nil || len(stream.When) > 0 && valueAt(input, stream.When) == true)
}

func (c *Client) walkTyped(ctx context.Context, key string, params any, opts []Option, walk func(context.Context, *call, *sink) error, s *sink) error {
	call, err := c.beginTyped(key, params, opts)
	if err != nil {
		return err
	}
	return walk(ctx, call, s)
}

func (c *Client) walkUntyped(ctx context.Context, ref string, input json.RawMessage, opts []Option, s *sink) error {
	call, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return err
	}
	if call.entry.wantsEvents(call.input) {
		return walkEvents(ctx, call, s)
	}
	return walkPages(ctx, call, s)
}

// A streamer is a codec for streams. It makes a call, and puts each event of the response in s.
type streamer interface {
	stream(ctx context.Context, c *call, s *sink) error
}

func walkEvents(ctx context.Context, c *call, s *sink) error {
	codec, err := partOf[streamer](c.operation, "codec/events")
	if err != nil {
		return err
	}
	return codec.stream(ctx, c, s)
}
