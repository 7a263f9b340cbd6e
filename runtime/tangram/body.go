package tangram

import (
	"cmp"
	"io"
	"strings"
)

func (x *exchange) renderBody(r *request) error {
	if !r.hasBody {
		return nil
	}
	spec := x.entry.Body
	chosen := cmp.Or(x.header["Content-Type"], r.contentType)
	if spec.Encoding == "multipart" {
		return x.renderMultipart(r, cmp.Or(chosen, spec.ContentType))
	}
	if spec.OrMultipart && holdsFile(r.body) {
		return x.renderMultipart(r, "multipart/form-data")
	}
	if file, ok := r.body.(File); ok {
		if fault := file.fault(); fault != "" {
			return x.invalid(Failure{x.bodyPath(), "encoding", fault})
		}
		r.reader, r.length = file.Body, sizeOf(file.Body)
		r.header.Set("Content-Type", cmp.Or(chosen, file.ContentType, concreteType(spec.ContentType, octetStream)))
		return nil
	}
	if holdsFile(r.body) {
		return x.invalid(Failure{x.bodyPath(), "encoding", "cannot hold a file, because it is sent as " + spec.ContentType})
	}
	data, fallback := encodeBody(r.body, spec)
	contentType := cmp.Or(chosen, concreteType(spec.ContentType, fallback))
	if spec.Encoding != "form" { // which is ASCII already
		var fault string
		if data, fault = inCharset(data, contentType); fault != "" {
			return x.invalid(Failure{x.bodyPath(), "encoding", fault})
		}
	}
	if len(data) > x.limits.RequestBytes {
		return x.overLimit("a body", len(data), x.limits.RequestBytes)
	}
	r.data, r.length = data, int64(len(data))
	r.header["Content-Type"] = []string{contentType}
	return nil
}

const octetStream = "application/octet-stream"

// encodeBody also returns the media type to send if the declared one is a wildcard.
func encodeBody(v any, spec *bodySpec) (data []byte, mediaType string) {
	switch spec.Encoding {
	case "json":
		return appendJSON(make([]byte, 0, 256), v), "application/json"
	case "form":
		form := pairList{clears: true}
		form.writeForm(v, spec.Fields)
		return []byte(form.join(stringOf(v), "&")), "application/x-www-form-urlencoded"
	case "text":
		return []byte(plainText(v)), "text/plain"
	}
	if items, ok := v.([]any); ok && spec.Lines {
		for _, item := range items {
			data = append(appendJSON(data, item), '\n')
		}
		return data, octetStream
	}
	return []byte(plainText(v)), octetStream
}

// concreteType returns the declared media type, unless that is a wildcard or a list.
func concreteType(declared, fallback string) string {
	if declared == "" || strings.ContainsAny(essence(declared), "*,") {
		return fallback
	}
	return declared
}

func (f File) fault() string {
	switch {
	case f.Body == nil:
		return "is a file without a Body"
	case hasControl(f.ContentType):
		return "has a ContentType that " + controlFault
	}
	return ""
}

// sizeOf returns how much is left to read, or -1. Many servers refuse an upload of unknown length.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case io.Seeker:
		start, err := r.Seek(0, io.SeekCurrent)
		if err != nil {
			return -1
		}
		end, endErr := r.Seek(0, io.SeekEnd)
		if _, err = r.Seek(start, io.SeekStart); err == nil && endErr == nil && end > 0 { // a device or /proc says 0
			return max(end-start, 0)
		}
	}
	return -1
}
