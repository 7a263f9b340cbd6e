package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// A request has who made it, once that is known, and the place for its answer.
type request struct {
	*http.Request
	w   http.ResponseWriter
	who person
}

func (r *request) isAPI() bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// bearerToken returns that of a request to the API. A page takes none.
func (r *request) bearerToken() (string, bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), r.isAPI() && strings.EqualFold(scheme, "Bearer")
}

// A problem is an error that is fit to show.
type problem struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (p *problem) Error() string { return p.Message }

func (p *problem) saying(message string) error { return &problem{p.Status, p.Code, message} }

func invalid(format string, args ...any) error {
	return &problem{http.StatusBadRequest, "invalid_arguments", fmt.Sprintf(format, args...)}
}

func forbidden(format string, args ...any) error {
	return &problem{http.StatusForbidden, "forbidden", fmt.Sprintf(format, args...)}
}

func notFound(what string) error {
	return &problem{http.StatusNotFound, "not_found", "there is no such " + what}
}

// isPlain keeps from the store a text that it could not hold.
func isPlain(text string) bool {
	const maxBytes = 1000
	return len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// checkURL refuses what no name, ID or filter can be.
func (r *request) checkURL() error {
	if !isPlain(r.URL.Path) {
		return notFound("page")
	}
	for name, values := range r.URL.Query() {
		if !isPlain(strings.Join(values, "")) {
			return invalid("the parameter %.40q is too long, or is not plain text", name)
		}
	}
	return nil
}

const maxBodyBytes = 64 << 10

// A formReader can also be filled from a page's form.
type formReader interface{ readForm(*request) }

// read fills in from the API's JSON, or else from a page's form.
func (r *request) read(in formReader) error {
	r.Body = http.MaxBytesReader(r.w, r.Body, maxBodyBytes)
	if !r.isAPI() {
		if r.ParseForm() != nil {
			return invalid("the form cannot be read, or has more than %d bytes", maxBodyBytes)
		}
		in.readForm(r)
		return nil
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(in); err != nil && !errors.Is(err, io.EOF) {
		return invalid("the body must be a JSON object of up to %d bytes: %.200s", maxBodyBytes, strings.TrimPrefix(err.Error(), "json: "))
	} else if _, end := decoder.Token(); !errors.Is(end, io.EOF) {
		return invalid("the body must be one JSON object")
	}
	return nil
}

// write sends a whole answer. A client that has left cannot be told so.
func (r *request) write(status int, contentType, body string) {
	r.w.Header().Set("Content-Type", contentType)
	r.w.WriteHeader(status)
	_, _ = io.WriteString(r.w, body)
}

func (r *request) writeJSON(status int, value any) {
	r.write(status, "application/json", jsonLine(value))
}

// jsonLine spells invisible characters as escapes, which a reader of JSON undoes and a terminal shows.
func jsonLine(value any) string { return describe.EscapeInvisible(string(ir.Marshal(value))) + "\n" }

func (r *request) redirect(path string) { http.Redirect(r.w, r.Request, path, http.StatusSeeOther) }
