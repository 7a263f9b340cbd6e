package tangram

import (
	"bytes"
	"cmp"
	"net/http"
	"time"
)

// Limits bound a call. Uploads and downloads are streamed, and only Timeout bounds their silences.
type Limits struct {
	URLBytes      int           // 16 KiB
	HeaderBytes   int           // 64 KiB each way, counting name + value + 4 for a header
	RequestBytes  int           // 32 MiB of body, files apart
	ResponseBytes int           // 64 MiB of body, after decompression
	EventBytes    int           // 16 MiB for one event of a stream
	Depth         int           // 256 nested arrays and objects, each way
	Timeout       time.Duration // 60 s
}

func defaultLimits() Limits {
	return Limits{
		URLBytes: 16 << 10, HeaderBytes: 64 << 10, RequestBytes: 32 << 20, ResponseBytes: 64 << 20,
		EventBytes: 16 << 20, Depth: 256, Timeout: 60 * time.Second,
	}
}

func (l Limits) or(other Limits) Limits {
	return Limits{
		URLBytes:      cmp.Or(l.URLBytes, other.URLBytes),
		HeaderBytes:   cmp.Or(l.HeaderBytes, other.HeaderBytes),
		RequestBytes:  cmp.Or(l.RequestBytes, other.RequestBytes),
		ResponseBytes: cmp.Or(l.ResponseBytes, other.ResponseBytes),
		EventBytes:    cmp.Or(l.EventBytes, other.EventBytes),
		Depth:         cmp.Or(l.Depth, other.Depth),
		Timeout:       cmp.Or(l.Timeout, other.Timeout),
	}
}

func (l Limits) negative() bool {
	return min(l.URLBytes, l.HeaderBytes, l.RequestBytes, l.ResponseBytes, l.EventBytes, l.Depth) < 0 || l.Timeout < 0
}

func headerBytes(header http.Header) int {
	size := 0
	for name, values := range header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}

// textTooDeep reports whether JSON text nests more than limit arrays and objects.
func textTooDeep(data []byte, limit int) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= limit {
		return false
	}
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth > limit {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// valueTooDeep reports whether v nests more than limit arrays and objects.
func valueTooDeep(v any, limit int) bool {
	switch v.(type) {
	case []any, *object:
		return limit == 0 || anyChild(v, func(child any) bool { return valueTooDeep(child, limit-1) })
	}
	return false
}

// anyChild reports whether an item or a member of v passes test.
func anyChild(v any, test func(any) bool) bool {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if test(item) {
				return true
			}
		}
	case *object:
		for _, m := range v.members {
			if test(m.value) {
				return true
			}
		}
	}
	return false
}
