package tangram

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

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
