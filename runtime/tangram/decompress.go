package tangram

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
)

// decompress unpacks what net/http has not: deflate, and gzip where the caller set Accept-Encoding or Range.
func decompress(resp *http.Response) {
	var open func(*bufio.Reader) (io.Reader, error)
	switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		open = func(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case "deflate":
		open = openDeflate
	}
	if open != nil && resp.StatusCode != http.StatusPartialContent {
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.Body = &compressedBody{ReadCloser: resp.Body, open: open}
	}
}

// openDeflate reads the zlib format, which the standard means, or the raw stream that some servers send instead.
func openDeflate(r *bufio.Reader) (io.Reader, error) {
	head, err := r.Peek(2)
	switch {
	case len(head) == 0:
		return nil, err
	case len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0:
		return zlib.NewReader(r)
	}
	return flate.NewReader(r), nil
}

// A compressedBody is opened by its first Read, so that waiting for it counts as reading.
type compressedBody struct {
	io.ReadCloser
	open     func(*bufio.Reader) (io.Reader, error)
	unpacked io.Reader
	err      error
}

func (b *compressedBody) Read(p []byte) (int, error) {
	if b.unpacked == nil && b.err == nil {
		b.unpacked, b.err = b.open(bufio.NewReader(b.ReadCloser))
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.unpacked.Read(p)
}
