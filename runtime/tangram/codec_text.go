package tangram

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"mime"
	"path"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// encodeText streams a file, and writes any other body in the charset of its media type.
func encodeText(c *call, r *request) error {
	if file, ok := r.body.(File); ok {
		return streamFile(c, r, file)
	}
	var data []byte
	spec, fallback := c.entry.Body, octetStream
	switch items, isList := r.body.([]any); {
	case spec.Encoding == "json":
		data, fallback = appendJSON(make([]byte, 0, 256), r.body), "application/json"
	case spec.Encoding == "text":
		data, fallback = []byte(plainText(r.body)), "text/plain"
	case isList && spec.Lines:
		for _, item := range items {
			data = append(appendJSON(data, item), '\n')
		}
	default:
		data = []byte(plainText(r.body))
	}
	contentType := cmp.Or(r.contentType, concreteType(spec.ContentType, fallback))
	data, fault := inCharset(data, contentType)
	if fault != "" {
		return c.entry.unencodable(c.entry.bodyPath(c.input), fault)
	}
	return setData(c.operation, r, data, contentType)
}

const octetStream = "application/octet-stream"

func streamFile(c *call, r *request, file File) error {
	if fault := file.fault(); fault != "" {
		return c.entry.unencodable(c.entry.bodyPath(c.input), fault)
	}
	r.reader, r.length = file.Body, sizeOf(file.Body)
	r.header.Set("Content-Type", cmp.Or(r.contentType, file.mediaType(c.entry.Body.ContentType)))
	return nil
}

// mediaType returns the file's own, else the one that is declared, else the one that its name suggests.
func (f File) mediaType(declared string) string {
	if known := cmp.Or(f.ContentType, concreteType(declared, "")); known != "" {
		return known
	}
	return cmp.Or(baseMediaType(mime.TypeByExtension(path.Ext(f.Name))), octetStream)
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
		_, err = r.Seek(start, io.SeekStart)
		if err == nil && endErr == nil && end > 0 { // a device or /proc says 0
			return max(end-start, 0)
		}
	}
	return -1
}

func charsetOf(contentType string) string {
	_, charset, _ := strings.Cut(strings.ToLower(contentType), "charset=")
	return strings.Trim(baseMediaType(charset), `"`)
}

// kindOf returns KindJSON or KindText for a media type that is known to be one, and otherwise "".
func kindOf(contentType string) Kind {
	mediaType := baseMediaType(contentType)
	if mediaType == "application/json" {
		return KindJSON
	}
	_, subtype, _ := strings.Cut(mediaType, "/")
	switch strings.TrimPrefix(subtype[strings.LastIndexByte(subtype, '+')+1:], "x-") {
	case "json", "amz-json-1.0", "amz-json-1.1":
		return KindJSON
	case "xml", "yaml", "javascript", "www-form-urlencoded", "ndjson", "jsonl", "jsonlines", "json-seq":
		return KindText
	}
	if charset := charsetOf(contentType); strings.HasPrefix(mediaType, "text/") ||
		strings.HasPrefix(subtype, "vnd.") && charset != "" && charset != "binary" {
		return KindText
	}
	return ""
}

const utf8Mark = "\xef\xbb\xbf"

// decodeText converts a body to UTF-8, or returns it unchanged and false. A
// byte-order mark beats the label, and JSON that is valid UTF-8 is taken as such.
func decodeText(body []byte, contentType string, kind Kind) ([]byte, bool) {
	switch charset := charsetOf(contentType); {
	case bytes.HasPrefix(body, []byte(utf8Mark)):
		body = body[len(utf8Mark):]
	case bytes.HasPrefix(body, []byte("\xff\xfe")):
		return decodeUTF16(body, 2, binary.LittleEndian)
	case bytes.HasPrefix(body, []byte("\xfe\xff")):
		return decodeUTF16(body, 2, binary.BigEndian)
	case charset == "utf-16le", charset == "utf-16":
		return decodeUTF16(body, 0, binary.LittleEndian)
	case charset == "utf-16be":
		return decodeUTF16(body, 0, binary.BigEndian)
	case isWestern(charset) && (kind != KindJSON || !utf8.Valid(body)):
		return decodeWestern(body), true
	}
	return body, kind == KindJSON || utf8.Valid(body)
}

func decodeUTF16(body []byte, start int, order binary.ByteOrder) ([]byte, bool) {
	if len(body)%2 != 0 {
		return body, false
	}
	units := make([]uint16, 0, len(body)/2)
	for i := start; i < len(body); i += 2 {
		units = append(units, order.Uint16(body[i:]))
	}
	return []byte(string(utf16.Decode(units))), true
}

func isWestern(charset string) bool {
	return slices.Contains([]string{"iso-8859-1", "latin1", "windows-1252", "cp1252"}, charset)
}

// decodeWestern reads Windows-1252, as browsers do for Latin-1 too.
func decodeWestern(body []byte) []byte {
	high := []rune(windows1252)
	text := make([]byte, 0, len(body)+len(body)/8)
	for _, b := range body {
		if b >= 0x80 && b < 0xa0 {
			text = utf8.AppendRune(text, high[b-0x80])
		} else {
			text = utf8.AppendRune(text, rune(b))
		}
	}
	return text
}

// inCharset converts UTF-8 text to the charset that contentType names, or says why it cannot.
func inCharset(text []byte, contentType string) (data []byte, fault string) {
	if !strings.Contains(contentType, ";") {
		return text, ""
	}
	switch charset := charsetOf(contentType); charset {
	case "", "utf-8", "utf8", "binary":
		return text, ""
	case "utf-16":
		return appendUTF16([]byte{0xfe, 0xff}, text, binary.BigEndian), ""
	case "utf-16be":
		return appendUTF16(nil, text, binary.BigEndian), ""
	case "utf-16le":
		return appendUTF16(nil, text, binary.LittleEndian), ""
	case "us-ascii", "ascii":
		return inSingleBytes(text, charset, utf8.RuneSelf, nil)
	case "iso-8859-1", "latin1":
		return inSingleBytes(text, charset, 0x100, nil)
	case "windows-1252", "cp1252":
		return inSingleBytes(text, charset, 0x100, []rune(windows1252))
	default:
		if kindOf(contentType) == KindJSON { // which is UTF-8 by definition
			return text, ""
		}
		return nil, "cannot be written in the charset " + charset + ": give its bytes as a file"
	}
}

// windows1252 holds the characters of the bytes from 0x80 to 0x9f, where that charset differs from Latin-1.
const windows1252 = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ"

func appendUTF16(data, text []byte, order binary.AppendByteOrder) []byte {
	for _, unit := range utf16.Encode([]rune(string(text))) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

// inSingleBytes writes each character below limit as its own byte, except that high takes the bytes from 0x80 on.
func inSingleBytes(text []byte, charset string, limit rune, high []rune) (data []byte, fault string) {
	for _, r := range string(text) {
		switch i := slices.Index(high, r); {
		case i >= 0:
			data = append(data, byte(0x80+i))
		case r < 0x80, r < limit && int(r) >= 0x80+len(high):
			data = append(data, byte(r))
		default:
			return nil, fmt.Sprintf("holds U+%04X, which the charset %s lacks", r, charset)
		}
	}
	return data, ""
}
