package tangram

import "strings"

// An escaping names the marks that percent-encoding leaves alone, besides
// letters, digits and "-._~". A "%" in it keeps what is already encoded.
type escaping string

const (
	strictly      escaping = ""
	keepSlash     escaping = "/"
	reservedPath  escaping = "!$&'()*+,;=:@"
	reservedQuery escaping = "!$'()*,;=:@/?%" // "&", "+" and "#" would change the query's meaning
	literally     escaping = "!$&'()*+,;=:@/?[]%"
	cookieOctets  escaping = "!#$%&'()*+/:<=>?@[]^`{|}"
	verbatim      escaping = "verbatim" // no encoding at all, for headers and parts
)

func (e escaping) apply(s string) string {
	if e == verbatim {
		return s
	}
	var out []byte
	for i := range len(s) {
		if !e.keeps(s, i) {
			if out == nil {
				out = append(make([]byte, 0, len(s)+16), s[:i]...)
			}
			out = appendPercent(out, s[i])
		} else if out != nil {
			out = append(out, s[i])
		}
	}
	if out == nil {
		return s
	}
	return string(out)
}

func (e escaping) keeps(s string, i int) bool {
	c := s[i]
	if isAlphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~' {
		return true
	}
	if c == '%' && (i+2 >= len(s) || strings.Trim(s[i+1:i+3], "0123456789abcdefABCDEF") != "") {
		return false
	}
	return strings.IndexByte(string(e), c) >= 0
}

func appendPercent(buf []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(buf, '%', digits[c>>4], digits[c&15])
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func isControl(c rune) bool { return c < ' ' || c == 0x7f }

func hasControl(s string) bool { return strings.ContainsFunc(s, isControl) }

const tokenMarks = "!#$%&'*+-.^_`|~"

// isToken reports whether s can be the name of a header.
func isToken(s string) bool {
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && strings.IndexByte(tokenMarks, s[i]) < 0 {
			return false
		}
	}
	return s != ""
}

func isFramingHeader(name string) bool {
	switch name {
	case "Host", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return true
	}
	return false
}
