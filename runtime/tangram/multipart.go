package tangram

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"io"
	"slices"
	"strings"
)

// A multipartBody is buffered text with files between. It needs no goroutine,
// and knows its length whenever the files know theirs.
type multipartBody struct {
	boundary string
	readers  []io.Reader
	text     []byte // since the last file
	parts    []Part
	buffered int
	streamed int64 // -1: unknown
}

func (x *exchange) renderMultipart(r *request, mediaType string) error {
	b := &multipartBody{boundary: rand.Text()}
	spec := x.entry.Body
	for _, m := range membersOf(r.body) {
		if fault := b.addField(m, spec.Fields[m.key], slices.Contains(spec.Files, m.key)); fault != "" {
			r.failures = append(r.failures, Failure{x.bodyPath(m.key), "encoding", fault})
		}
	}
	if typeOf(r.body) != typeObject {
		r.failures = append(r.failures, Failure{x.bodyPath(), "type", "must be an object, to be sent as parts"})
	}
	if len(r.failures) > 0 {
		return x.invalid(r.failures...)
	}
	b.write("--", b.boundary, "--\r\n")
	if b.flush(); b.buffered > x.limits.RequestBytes {
		return x.overLimit("a body", b.buffered, x.limits.RequestBytes)
	}
	r.reader, r.length, r.parts = io.MultiReader(b.readers...), -1, b.parts
	if b.streamed >= 0 {
		r.length = b.streamed + int64(b.buffered)
	}
	if mediaType = essence(mediaType); !strings.HasPrefix(mediaType, "multipart/") {
		mediaType = ""
	}
	r.header.Set("Content-Type", concreteType(mediaType, "multipart/form-data")+"; boundary="+b.boundary)
	return nil
}

// addField adds the parts of one field, or says what is wrong with it.
func (b *multipartBody) addField(m member, s serialization, isFile bool) (fault string) {
	if s.Style != "" && !isFile && m.value != nil && !holdsFile(m.value) {
		parts := pairList{keys: verbatim, values: verbatim, clears: true}
		parts.write(m.key, m.value, s)
		if s.Style == "json" {
			s.ContentType = concreteType(s.ContentType, "application/json")
		}
		for _, p := range parts.pairs {
			b.addText(p.key, "", concreteType(s.ContentType, ""), p.value)
		}
		return ""
	}
	for _, item := range itemsOf(m.value) {
		if fault := b.addItem(m.key, item, s.ContentType, isFile); fault != "" {
			return fault
		}
	}
	return ""
}

func (b *multipartBody) addItem(name string, item any, declared string, isFile bool) (fault string) {
	file, ok := item.(File)
	switch {
	case ok && file.fault() != "":
		return file.fault()
	case ok:
		b.addFile(name, file, concreteType(declared, octetStream))
	case item == nil:
	case holdsFile(item):
		return "cannot hold a file inside another value"
	case typeOf(item)&(typeArray|typeObject) != 0:
		b.addText(name, "", concreteType(declared, "application/json"), plainText(item))
	case isFile:
		b.addText(name, name, concreteType(declared, octetStream), plainText(item))
	default:
		b.addText(name, "", concreteType(declared, ""), plainText(item))
	}
	return ""
}

func (b *multipartBody) addText(name, filename, mediaType, text string) {
	b.begin(Part{name, mediaType, text, filename})
	b.write(text, "\r\n")
}

func (b *multipartBody) addFile(name string, f File, mediaType string) {
	b.begin(Part{Name: name, ContentType: cmp.Or(f.ContentType, mediaType), File: cmp.Or(f.Name, name)})
	b.flush()
	if size := sizeOf(f.Body); size < 0 || b.streamed < 0 {
		b.streamed = -1
	} else {
		b.streamed += size
	}
	b.readers = append(b.readers, f.Body)
	b.write("\r\n")
}

func (b *multipartBody) begin(p Part) {
	b.parts = append(b.parts, p)
	b.write("--", b.boundary, "\r\nContent-Disposition: form-data; name=", quotePartName(p.Name))
	if p.File != "" {
		b.write("; filename=", quotePartName(p.File))
	}
	if p.ContentType != "" {
		b.write("\r\nContent-Type: ", p.ContentType)
	}
	b.write("\r\n\r\n")
}

func (b *multipartBody) write(texts ...string) {
	for _, text := range texts {
		b.text = append(b.text, text...)
	}
}

func (b *multipartBody) flush() {
	b.readers = append(b.readers, bytes.NewReader(b.text))
	b.buffered += len(b.text)
	b.text = nil
}

// quotePartName percent-encodes, as browsers do, what could end the quotes or the header.
func quotePartName(name string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		if c == '"' || c == '\\' || isControl(rune(c)) {
			quoted = appendPercent(quoted, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
