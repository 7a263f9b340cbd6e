package tangram

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Kind says what a response's body holds.
type Kind string

// The kinds.
const (
	KindEmpty  Kind = "empty"
	KindJSON   Kind = "json"
	KindText   Kind = "text"
	KindBinary Kind = "binary"
)

// A Result is the successful response to an untyped call.
type Result struct {
	BindingID string
	Status    int
	Header    http.Header
	Kind      Kind
	Body      []byte // JSON and text are in UTF-8, without a byte-order mark
	// More says that a list may have items after these: [Client.Collect] stopped before the end, or the
	// one page of [Client.Call] has a cursor, a link, a flag or a total that says so, or is full.
	More    bool
	Total   int64 // beside More, how many items the server says that there are in all, or 0
	Written int64 // how many bytes [Client.Download] wrote
}

// MarshalJSON returns JSON as it came, text as a string, bytes in base64, and null for an empty body.
func (r Result) MarshalJSON() ([]byte, error) {
	switch r.Kind {
	case KindJSON:
		return r.Body, nil
	case KindText:
		return appendJSON(nil, string(r.Body)), nil
	case KindBinary:
		return append(base64.StdEncoding.AppendEncode([]byte{'"'}, r.Body), '"'), nil
	}
	return []byte("null"), nil
}

// essence returns a media type without its parameters, in lower case.
func essence(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func charsetOf(contentType string) string {
	_, charset, _ := strings.Cut(strings.ToLower(contentType), "charset=")
	return strings.Trim(essence(charset), `"`)
}

// kindOf returns KindJSON or KindText for a media type that is known to be one, and otherwise "".
func kindOf(contentType string) Kind {
	mediaType := essence(contentType)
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
