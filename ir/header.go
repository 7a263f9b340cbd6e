package ir

import "strings"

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
