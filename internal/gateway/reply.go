package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A reply is the answer to one request, with what the log says of it.
type reply struct {
	http.ResponseWriter
	subject, connection, action string
	code                        string // of a failure that was not answered with an envelope
}

// envelope writes JSON text, given in pieces, as the value of key.
func (w *reply) envelope(status int, key string, pieces ...[]byte) {
	head, tail := `{"`+key+`":`, `,"ok":`+strconv.FormatBool(key == "data")+`,"schemaVersion":"1"}`+"\n"
	w.Header()["Content-Type"], w.Header()["Cache-Control"] = []string{"application/json"}, []string{"no-store"}
	w.WriteHeader(status)
	// A caller that has left cannot be told so.
	_, _ = io.WriteString(w, head)
	for _, piece := range pieces {
		_, _ = w.Write(piece)
	}
	_, _ = io.WriteString(w, tail)
}

func (w *reply) succeed(data any) error {
	text, err := json.Marshal(data)
	if err == nil {
		w.envelope(http.StatusOK, "data", text)
	}
	return err
}

func (w *reply) fail(f *failure) {
	if f.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(f.RetryAfter))
	}
	if f.Code == tangram.CodeUnauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	text, _ := json.Marshal(f) // it has only strings and numbers
	w.envelope(f.status(), "error", text)
}

// result writes the envelope of `tangram-gen call`, without encoding the result again.
func (w *reply) result(r *tangram.Result) error {
	value, err := r.MarshalJSON()
	if err != nil {
		return err
	}
	head := ir.AppendString([]byte(`{"bindingId":`), r.BindingID)
	if r.Kind == tangram.KindBinary {
		head = append(ir.AppendString(append(head, `,"contentType":`...), r.Header.Get("Content-Type")), `,"encoding":"base64"`...)
	}
	if cursor := r.Header.Get(cursorHeader); cursor != "" {
		head = ir.AppendString(append(head, `,"cursor":`...), cursor)
	}
	if r.More {
		head = append(head, `,"more":true`...)
	}
	if r.Total > 0 {
		head = strconv.AppendInt(append(head, `,"total":`...), r.Total, 10)
	}
	if location := r.Header.Get("Location"); location != "" && r.Kind == tangram.KindEmpty && locatesResult(r.Status) {
		head = ir.AppendString(append(head, `,"location":`...), location)
	}
	w.envelope(http.StatusOK, "data", append(head, `,"result":`...), bytes.TrimSpace(value), []byte("}"))
	return nil
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// relay passes the upstream's response on as it arrives, less the secrets that guard hides.
func (w *reply) relay(resp *tangram.Response, guard agent.Guard) {
	defer func() { _ = resp.Body.Close() }()
	header := w.Header()
	header["Content-Type"] = nil // or net/http would guess one
	for name, values := range resp.Header {
		if isSafeHeader(name) || name == "Location" && locatesResult(resp.Status) {
			header[name] = values
		}
	}
	header["Tangram-Upstream"], header["Cache-Control"] = []string{"true"}, []string{"no-store"}
	w.WriteHeader(resp.Status)
	buffer, out := buffers.Get().(*[32 << 10]byte), http.NewResponseController(w.ResponseWriter)
	defer buffers.Put(buffer)
	body := guard.Filter(w, resp.Header, true)
	for flowing := resp.Header["Content-Length"] == nil && resp.Status != http.StatusNoContent; ; {
		if flowing {
			_ = out.Flush() // the next write reports a caller that has left
		}
		n, err := resp.Body.Read(buffer[:])
		_, unwritten := body.Write(buffer[:n])
		switch {
		case errors.Is(unwritten, agent.ErrTooLarge), unwritten == nil && err != nil && err != io.EOF:
			w.code = tangram.CodeUpstreamFailed
			_ = out.Flush()
			panic(http.ErrAbortHandler) // so that a part is not taken for the whole
		case unwritten != nil: // the caller has left
			return
		case err == io.EOF:
			_ = body.Close()
			return
		}
	}
}

// locatesResult reports whether the Location of a response is that of what the call made.
func locatesResult(status int) bool {
	return status == http.StatusCreated || status == http.StatusAccepted || status == http.StatusSeeOther
}

// isSafeHeader lists what may pass, since any other header may hold a session or a signed URL.
func isSafeHeader(name string) bool {
	switch name {
	case "Content-Type", "Content-Language", "Content-Disposition", "Content-Range", "Date", "Etag", "Last-Modified",
		"Retry-After", "Deprecation", "Sunset", "Link", cursorHeader, "X-Correlation-Id", "X-Per-Page":
		return true
	}
	plain := strings.ReplaceAll(strings.ToLower(name), "-", "")
	return strings.Contains(plain, "ratelimit") || strings.HasSuffix(plain, "requestid") || ir.IsPageHeader(name)
}
