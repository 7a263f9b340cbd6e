package tangram

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// CodecEvents reads streams of server-sent events and of JSON lines.
var CodecEvents = newPart("codec/events", eventsCodec{})

type eventsCodec struct{}

// An event is a server-sent event, or a JSON line as its data.
type event struct {
	name, id string
	retry    any
	data     []byte
	whole    bool // it is all of an answer that is no stream
}

// A notEvents is the start of a body that came in the place of events, such as a page to sign in.
type notEvents []byte

func (notEvents) Error() string { return "is not a stream of events" }

// stream makes one call that lasts as long as its stream. It is not retried once it has an answer.
func (eventsCodec) stream(ctx context.Context, c *call, s *sink) error {
	spec := cmp.Or(c.entry.Stream, &streamSpec{})
	if len(spec.When) > 0 {
		c.input = c.entry.withInputAt(c.input, spec.When, true)
	}
	if spec.Accept != "" && c.header["Accept"] == "" {
		c.config = c.with([]Option{WithAccept(spec.Accept)})
	}
	return run(ctx, c, func(resp *Response) error {
		s.call, s.resp = c, resp
		body := newDownload(c, resp)
		defer func() { _ = body.Close() }()
		next := spec.reader(body, resp.Header.Get("Content-Type"), c.limits.EventBytes)
		for !s.stopped {
			e, err := next()
			if isEnd(err) || err == nil && spec.Sentinel != "" && string(bytes.TrimSpace(e.data)) == spec.Sentinel {
				break
			}
			if other := notEvents(nil); errors.As(err, &other) {
				return decodeError(c, resp, other, other.Error()+quoteBody(c, resp, other))
			}
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				return transportError(c, err)
			}
			if err := spec.deliver(e, s); err != nil {
				return err
			}
		}
		return nil
	})
}

func (spec *streamSpec) deliver(e event, s *sink) error {
	if e.whole {
		if err := testSuccess(s.call, s.resp, e.data); err != nil {
			return err
		}
	}
	hidden := hiderOf(s.call.operation).inJSON
	switch {
	case spec.reportsError(e):
		return failedSuccess(s.call, s.resp, e.data, "the stream reported an error")
	case spec.yieldsEvents():
		return s.put(hidden(e.asObject(spec.Data == "jsonEvent")))
	case spec.Data == "text":
		return s.put(appendJSONString(nil, string(hidden(e.data))))
	case len(bytes.TrimSpace(e.data)) == 0: // a keep-alive
		return nil
	}
	return s.put(bytes.ToValidUTF8(spec.unwrapped(hidden(e.data)), []byte("\uFFFD")))
}

func (spec *streamSpec) yieldsEvents() bool { return spec.Data == "event" || spec.Data == "jsonEvent" }

func (spec *streamSpec) reportsError(e event) bool {
	switch {
	case spec.yieldsEvents():
		return e.name != "" && e.name == spec.ErrorEvent
	case e.name == "error":
		return true
	case spec.ErrorKey == "" || !bytes.Contains(e.data, []byte(spec.ErrorKey)): // spares parsing an item twice
		return false
	}
	members, _ := splitObject(e.data) // what is not an object has none
	return isNonEmptyJSON(members[spec.ErrorKey]) && (!spec.ErrorAlone || len(members) == 1)
}

func (spec *streamSpec) unwrapped(data []byte) []byte {
	if spec.Unwrap == "" {
		return data
	}
	if item := textAt(data, []string{spec.Unwrap}); item != nil {
		return item
	}
	return data
}

func (e event) asObject(parse bool) []byte {
	var data any = string(e.data)
	if parse {
		if v, err := parseJSON(e.data, maxScanDepth); err == nil {
			data = v
		}
	}
	o := new(object)
	for _, m := range []member{{"event", e.name}, {"id", e.id}, {"retry", e.retry}} {
		if m.value != nil && m.value != "" {
			o.add(m.key, m.value)
		}
	}
	o.add("data", data)
	return appendJSON(nil, o)
}

// reader returns a function that gives the next event, or io.EOF.
func (spec *streamSpec) reader(body io.Reader, contentType string, limit int) func() (event, error) {
	r := &lineReader{in: bufio.NewReader(body), limit: limit, labelled: baseMediaType(contentType) == "text/event-stream"}
	switch {
	case r.labelled, spec.Kind == "sse" && kindOf(contentType) != KindJSON:
		return r.serverSent
	case spec.Kind == "sse":
		return r.whole
	}
	return r.jsonLine
}

// A lineReader splits bytes, not characters, so a character may arrive in pieces.
type lineReader struct {
	in      *bufio.Reader
	limit   int
	line    []byte
	started bool
	afterCR bool // so a line feed that comes next ends no line
	lastID  string

	labelled         bool // as server-sent events
	firstLineChecked bool // the first line has been seen to belong to an event
}

func (r *lineReader) tooLong() error {
	return fmt.Errorf("an event is over the limit of %d bytes", r.limit)
}

// next returns a line, which the next call overwrites. The last one needs no line end.
func (r *lineReader) next() ([]byte, error) {
	r.line = r.line[:0]
	for ended := false; !ended; {
		if _, err := r.in.Peek(1); err == io.EOF && len(r.line) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		ended = r.takeBuffered()
		if len(r.line) > r.limit {
			return nil, r.tooLong()
		}
	}
	if !r.started {
		r.started, r.line = true, bytes.TrimPrefix(r.line, []byte(utf8Mark))
	}
	return r.line, nil
}

// takeBuffered adds to the line what has arrived of it, and reports whether that is all.
func (r *lineReader) takeBuffered() bool {
	chunk, _ := r.in.Peek(r.in.Buffered())
	taken, end := len(chunk), bytes.IndexAny(chunk, "\r\n")
	skipped := r.afterCR && chunk[0] == '\n'
	r.afterCR = false
	if end >= 0 {
		taken, r.afterCR, chunk = end+1, chunk[end] == '\r', chunk[:end]
	}
	r.line = append(r.line, chunk...)
	_, _ = r.in.Discard(taken)
	return end >= 0 && !skipped
}

func (r *lineReader) jsonLine() (event, error) {
	for {
		line, err := r.next()
		line = bytes.Trim(line, " \t\x1e")
		if len(line) > 0 || err != nil { // application/json-seq starts a line with 0x1e
			return event{data: line}, err
		}
	}
}

// whole reads the one JSON value of a server that chose not to stream.
func (r *lineReader) whole() (event, error) {
	data, err := io.ReadAll(io.LimitReader(r.in, int64(r.limit)+1))
	if len(data) > r.limit {
		return event{}, r.tooLong()
	} else if len(data) == 0 && err == nil {
		err = io.EOF
	}
	return event{data: data, whole: true}, err
}

// serverSent follows the HTML standard, except that it keeps a last event that lacks its blank line, and an error without data.
func (r *lineReader) serverSent() (event, error) {
	var e event
	for {
		line, err := r.next()
		if (e.data != nil || e.name == "error") && (isEnd(err) || err == nil && len(line) == 0) {
			e.id, e.data = r.lastID, bytes.TrimSuffix(e.data, []byte("\n"))
			return e, nil
		}
		if err != nil {
			return e, err
		}
		if err := r.checkFirstLine(line); err != nil {
			return e, err
		}
		if len(line) == 0 {
			e = event{}
			continue
		}
		r.addField(&e, line)
		if len(e.data) > r.limit {
			return e, r.tooLong()
		}
	}
}

// checkFirstLine refuses a body whose first line is no part of an event. By the standard alone it would be an empty stream.
func (r *lineReader) checkFirstLine(line []byte) error {
	line = bytes.TrimSpace(line)
	if r.firstLineChecked || len(line) == 0 {
		return nil
	}
	name, _, _ := bytes.Cut(line, []byte(":"))
	r.firstLineChecked = r.labelled && !bytes.ContainsAny(line[:1], "<{[") || slices.Contains([]string{"", "data", "event", "id", "retry"}, string(name))
	if r.firstLineChecked {
		return nil
	}
	rest, _ := io.ReadAll(io.LimitReader(r.in, maxExcerpt)) // only to quote it
	return notEvents(slices.Concat(line, []byte("\n"), rest))
}

func (r *lineReader) addField(e *event, line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		e.data = append(append(e.data, value...), '\n')
	case "event":
		e.name = string(value)
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			r.lastID = string(value)
		}
	case "retry":
		if digits := string(value); digits != "" && strings.Trim(digits, "0123456789") == "" {
			e.retry = json.Number(cmp.Or(strings.TrimLeft(digits, "0"), "0"))
		}
	}
}
