// Package wire reads HTTP requests back into calls: it is the runtime's rendering in reverse.
//
// Values are those of package fake, and a *[File] where one was sent.
package wire

import (
	"net/http"
	"strconv"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Call is a request, with the binding that it reaches and the input that it spells.
type Call struct {
	ir.Target
	Request *http.Request // its body has been read
	// Base is the URL under which the binding's path was found, such as "http://127.0.0.1:4010/v1".
	Base string
	// PathValues holds the path's variables as unescaped text, by their names in the template.
	PathValues map[string]string
	// Input is the one flat object that a client would have been given.
	Input map[string]any
	// Body is the whole body, however it was encoded, or nil. Text is a string, and bytes are a *File.
	// It shares its values with Input.
	Body any
	// Failures is empty if the call is valid.
	Failures []tangram.Failure
}

// A File is an upload or a download.
type File struct {
	Name        string
	ContentType string
	Data        []byte
}

// MarshalJSON writes the file as an input names one.
func (f *File) MarshalJSON() ([]byte, error) {
	return ir.Marshal(map[string]string{"file": f.Name}), nil
}

// An Answer is a response before it is encoded. The server adds what it leaves out.
type Answer struct {
	// Status is 0 for that of [Success].
	Status int
	// Header is added to the headers that the response declares.
	Header http.Header
	// Value is the body, which is written in the declared media type. It is dropped if the response has no body.
	Value any
	// File is a body that is sent as it is, in place of Value.
	File *File
	// Message explains a status from 400 on. Without a Value, it is put into the declared error.
	Message string
}

// Success returns the response with which b usually succeeds, and its status. The response is never nil.
func Success(b *ir.Binding) (*ir.Response, int) {
	successes := b.Successes()
	for _, r := range successes {
		if r.Encoding != "" && r.Status != "202" {
			return r, statusOf(r)
		}
	}
	for _, r := range b.Responses {
		if r.Status[0] == '2' && r.Status != "202" {
			return r, statusOf(r)
		}
	}
	for _, r := range b.Responses {
		if r.Status[0] == '2' || r.Status[0] == '3' && r.Status != "304" && len(successes) == 0 {
			return r, statusOf(r)
		}
	}
	return &ir.Response{Status: "200"}, http.StatusOK
}

// statusOf returns the status that stands for a success or a redirect.
func statusOf(r *ir.Response) int {
	switch status, err := strconv.Atoi(r.Status); {
	case err == nil:
		return status
	case r.Status == "3XX":
		return http.StatusSeeOther
	}
	return http.StatusOK
}

// Declared returns the response that b declares for a status, or nil.
// A default that stands for the success describes no error.
func Declared(b *ir.Binding, status int) *ir.Response {
	code := strconv.Itoa(status)
	for _, key := range []string{code, code[:1] + "XX", "default"} {
		for _, r := range b.Responses {
			if r.Status == key && (key != "default" || (code[0] == '2') == (b.Successes()[0] == r)) {
				return r
			}
		}
	}
	return nil
}
