package tangram

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"io"
	"slices"
	"strconv"
	"strings"
)

// CodecMultipart writes multipart bodies, and streams the files in them.
var CodecMultipart = newPart("codec/multipart", multipartCodec{})

type multipartCodec struct{}

// A multipartBody is buffered text with files between. It needs no goroutine,
// and knows its length whenever the files know theirs.
type multipartBody struct {
	boundary string
	readers  []io.Reader
	text     []byte // since the last file
	parts    []FormPart
	buffered int
	streamed int64 // -1: unknown
}

func (multipartCodec) encode(c *call, r *request) error {
	b := &multipartBody{boundary: rand.Text()}
	spec := c.entry.Body
	for _, m := range membersOf(r.body) {
		// Beside JSON, text for a file is what a read gave for it, such as its URL, and not its content.
		isFile := !spec.OrMultipart && slices.Contains(spec.Files, m.key)
		if fault := b.addField(m, spec.Fields[m.key], isFile); fault != "" {
			r.failures = append(r.failures, Failure{c.entry.bodyPath(c.input, m.key), "encoding", fault})
		}
	}
	if typeOf(r.body) != typeObject {
		r.failures = append(r.failures, Failure{c.entry.bodyPath(c.input), "type", "must be an object, to be sent as parts"})
	}
	if len(r.failures) > 0 {
		return c.entry.invalid(r.failures...)
	}
	b.write("--", b.boundary, "--\r\n")
	b.flush()
	if b.buffered > c.limits.RequestBytes {
		return c.entry.overLimit("a body", b.buffered, c.limits.RequestBytes)
	}
	r.reader, r.length, r.parts = io.MultiReader(b.readers...), -1, b.parts
	if b.streamed >= 0 {
		r.length = b.streamed + int64(b.buffered)
	}
	mediaType := baseMediaType(cmp.Or(r.contentType, spec.ContentType))
	if !strings.HasPrefix(mediaType, "multipart/") {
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
	if nestsFile(m.value) {
		return b.addNested(m.key, m.value)
	}
	for _, item := range itemsOf(m.value) {
		if fault := b.addItem(m.key, item, s.ContentType, isFile); fault != "" {
			return fault
		}
	}
	return ""
}

// nestsFile reports whether a field holds a file other than as itself or as one of its items.
func nestsFile(v any) bool {
	return slices.ContainsFunc(itemsOf(v), func(item any) bool { return anyChild(item, holdsFile) })
}

// addNested gives each value in an object a part of its own, named as in the deepObject style.
func (b *multipartBody) addNested(name string, v any) (fault string) {
	switch v := v.(type) {
	case *object:
		for _, m := range v.members {
			fault = cmp.Or(fault, b.addNested(name+"["+m.key+"]", m.value))
		}
	case []any:
		if len(v) == 0 {
			b.addText(name, "", "", "")
		}
		for i, item := range v {
			fault = cmp.Or(fault, b.addNested(name+"["+strconv.Itoa(i)+"]", item))
		}
	case File:
		return b.addItem(name, v, "", true)
	default:
		b.addText(name, "", "", plainText(v))
	}
	return fault
}

func (b *multipartBody) addItem(name string, item any, declared string, isFile bool) (fault string) {
	file, ok := item.(File)
	switch {
	case ok && file.fault() != "":
		return file.fault()
	case ok:
		b.addFile(name, file, file.mediaType(declared))
	case item == nil:
	case typeOf(item)&(typeArray|typeObject) != 0:
		b.addText(name, "", concreteType(declared, "application/json"), plainText(item))
	case isFile:
		b.addText(name, name, concreteType(declared, octetStream), plainText(item))
	case kindOf(declared) == KindJSON:
		b.addText(name, "", concreteType(declared, "application/json"), string(appendJSON(nil, item)))
	default:
		text, fault := inCharset([]byte(plainText(item)), declared)
		b.addText(name, "", concreteType(declared, ""), string(text))
		return fault
	}
	return ""
}

func (b *multipartBody) addText(name, filename, mediaType, text string) {
	b.begin(FormPart{name, mediaType, text, filename})
	b.write(text, "\r\n")
}

func (b *multipartBody) addFile(name string, f File, mediaType string) {
	b.begin(FormPart{Name: name, ContentType: cmp.Or(f.ContentType, mediaType), File: cmp.Or(f.Name, name)})
	b.flush()
	if size := sizeOf(f.Body); size < 0 || b.streamed < 0 {
		b.streamed = -1
	} else {
		b.streamed += size
	}
	b.readers = append(b.readers, f.Body)
	b.write("\r\n")
}

func (b *multipartBody) begin(p FormPart) {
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
