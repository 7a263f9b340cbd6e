package ir

import (
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
)

// IsReservedHeader reports whether a header is one that an input must never
// set, because it carries credentials, frames the message or changes which
// host or method the request is for.
func IsReservedHeader(name string) bool {
	switch strings.ToLower(name) {
	case "authorization", "proxy-authorization", "accept", "accept-encoding", "content-type", "content-length", "host",
		"connection", "keep-alive", "proxy-connection", "proxy-authenticate", "te", "trailer", "transfer-encoding", "upgrade",
		"x-http-method", "x-http-method-override", "x-method-override":
		return true
	}
	return false
}

// IsToken reports whether HTTP allows name as a method or a header's name.
func IsToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}

// IsConnectorHeader reports whether a connector may set a header.
func IsConnectorHeader(name string) bool {
	open := []string{"authorization", "accept", "accept-encoding", "content-type"}
	return IsToken(name) && (!IsReservedHeader(name) || slices.Contains(open, strings.ToLower(name)))
}

// SplitTemplate yields each "{name}" of a template with the literal text
// before it, and last the remaining text with an empty name.
func SplitTemplate(template string) iter.Seq2[string, string] {
	return func(yield func(literal, name string) bool) {
		start, open := 0, -1
		for i := range len(template) {
			switch {
			case template[i] == '{':
				open = i
			case template[i] == '}' && open >= start && i > open+1:
				if !yield(template[start:open], template[open+1:i]) {
					return
				}
				start = i + 1
			case template[i] == '}':
				open = -1
			}
		}
		yield(template[start:], "")
	}
}

// HasDotSegment reports whether a path could climb out of its base URL, also
// behind backslashes or layers of percent-encoding.
func HasDotSegment(path string) bool {
	path, _, _ = strings.Cut(path, "?")
	for range 8 {
		for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
			if segment == "." || segment == ".." {
				return true
			}
		}
		decoded, err := url.PathUnescape(path)
		if err != nil || decoded == path {
			return false
		}
		path = decoded
	}
	return true
}

// escapeTemplate percent-encodes the literal text of a path template, where its author has not.
func escapeTemplate(template string) string {
	var escaped strings.Builder
	escaped.Grow(len(template))
	for literal, name := range SplitTemplate(template) {
		for i := range len(literal) {
			if c := literal[i]; isURLByte(c) || c == '%' && isEscape(literal[i:]) {
				escaped.WriteByte(c)
			} else {
				fmt.Fprintf(&escaped, "%%%02X", c)
			}
		}
		if name != "" {
			escaped.WriteString("{" + name + "}")
		}
	}
	return escaped.String()
}

func isURLByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		strings.IndexByte("-._~!$&'()*+,;=:@/?", c) >= 0
}

func isEscape(text string) bool {
	_, err := url.PathUnescape(text[:min(3, len(text))])
	return err == nil
}

func hostOf(servers []Server) string {
	if len(servers) == 0 {
		return ""
	}
	u, err := url.Parse(servers[0].URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// suffixOf returns what the path of a server adds to that of the root server under which it lies, if any.
func suffixOf(address string, roots []Server) string {
	host, path := splitServer(address)
	if host == "" && len(roots) == 0 {
		roots = []Server{{URL: "/"}} // the standard's default
	}
	suffix, found := "", false
	for _, root := range roots {
		rootHost, rootPath := splitServer(root.URL)
		rest, under := strings.CutPrefix(path+"/", rootPath+"/")
		if under && (host == "" || strings.EqualFold(host, rootHost)) && (!found || len(rest) < len(suffix)) {
			suffix, found = strings.TrimSuffix("/"+rest, "/"), true
		}
	}
	if strings.ContainsAny(suffix, "{}?#") || HasDotSegment(suffix) {
		return ""
	}
	return escapeTemplate(suffix)
}

// splitServer also reads a placeholder, which is no valid URL.
func splitServer(address string) (host, path string) {
	if _, rest, absolute := strings.Cut(address, "://"); absolute {
		address = rest
	}
	host, path, _ = strings.Cut(address, "/")
	return host, strings.TrimSuffix("/"+path, "/")
}
