package tangram

import (
	"context"
	"encoding/json"
	"iter"
)

// Pages is what a generated ListAll method calls, with the arguments of
// [Client.Invoke]. It yields the items of every page; an error is the last thing yielded.
func Pages[T any](ctx context.Context, c *Client, key string, params any, opts []Option) iter.Seq2[T, error] {
	return sequence[T](func(s *sink) error { return c.walkTyped(ctx, key, params, opts, (*exchange).walkPages, s) })
}

// Events is what a generated streaming method calls, with the arguments of
// [Client.Invoke]. Leaving the loop closes the stream; an error is the last thing yielded.
func Events[T any](ctx context.Context, c *Client, key string, params any, opts []Option) iter.Seq2[T, error] {
	return sequence[T](func(s *sink) error { return c.walkTyped(ctx, key, params, opts, (*exchange).walkEvents, s) })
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
		if count++; count > 1 {
			body = append(body, ',')
		}
		body = append(body, s.x.viewed(item)...)
		return count < limit && len(body) < s.x.limits.ResponseBytes
	}
	err := c.walkUntyped(ctx, ref, input, opts, s)
	if err != nil && count == 0 {
		return nil, err
	}
	return &Result{
		BindingID: s.x.entry.ID, Status: s.resp.Status, Header: s.resp.Header,
		Kind: KindJSON, Body: append(body, ']'), More: s.stopped && !s.exhausted || err != nil,
	}, err
}

// A sink takes the items of pages or of a stream. It keeps all but [sequence] free of type parameters.
type sink struct {
	target any         // points to where the next item is decoded
	emit   func() bool // hands that item over, and reports whether more are wanted

	x         *exchange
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
	if err := unmarshal(item, s.target, s.x.limits.Depth); err != nil {
		return s.x.decodeError(s.resp, item, "has an item that cannot be read as the declared JSON: "+err.Error())
	}
	s.stopped = !s.emit()
	return nil
}

type walker func(*exchange, context.Context, *sink) error

func (c *Client) walkTyped(ctx context.Context, key string, params any, opts []Option, walk walker, s *sink) error {
	x, err := c.beginTyped(key, params, opts)
	if err != nil {
		return err
	}
	return walk(x, ctx, s)
}

func (c *Client) walkUntyped(ctx context.Context, ref string, input json.RawMessage, opts []Option, s *sink) error {
	x, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return err
	}
	if x.wantsEvents() {
		return x.walkEvents(ctx, s)
	}
	return x.walkPages(ctx, s)
}

// wantsEvents settles a binding that has both pages and a stream by the input that turns streaming on.
func (x *exchange) wantsEvents() bool {
	stream := x.entry.Stream
	return stream != nil && (x.entry.Paging == nil || len(stream.When) > 0 && valueAt(x.input, stream.When) == true)
}
