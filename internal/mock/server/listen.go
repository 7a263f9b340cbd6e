package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
)

// Listen listens at HOST:PORT, which must be on loopback. Without a host, that is 127.0.0.1.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:4010", address)
	} else if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return nil, fmt.Errorf("other machines could reach %q, and a mock asks for no credential; use 127.0.0.1:PORT", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port, or 0 for any free one", err)
	}
	return listener, nil
}

// Serve answers until ctx is done, and closes the listener. It returns when no call is under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go s.reader.Table() // so that the first call need not wait for it
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

func isLoopback(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && ip.Unmap().IsLoopback()
}

// admit answers a browser's preflight, and refuses a page from elsewhere, also one that has pointed
// its own name at this machine. It reports whether the request is still to be answered.
func admit(w http.ResponseWriter, r *http.Request) bool {
	refuse := func(message string) bool {
		problem(&wire.Answer{Status: http.StatusForbidden, Message: message}, nil).write(w, r)
		return false
	}
	if !isLoopback((&url.URL{Host: cmp.Or(r.Host, r.URL.Host)}).Hostname()) {
		return refuse("the mock answers only to a loopback host, such as 127.0.0.1 or localhost")
	}
	origin, header := r.Header.Get("Origin"), w.Header()
	if origin == "" {
		return true
	} else if u, err := url.Parse(origin); err != nil || !isLoopback(u.Hostname()) {
		return refuse("the mock answers only pages on a loopback origin, such as http://localhost:3000")
	}
	header.Set("Vary", "Origin")
	header.Set(allowOrigin, origin)
	header.Set("Access-Control-Allow-Credentials", "true")
	method := r.Header.Get("Access-Control-Request-Method")
	if r.Method != http.MethodOptions || method == "" {
		return true
	}
	header.Set("Access-Control-Allow-Methods", method)
	header.Set("Access-Control-Allow-Headers", strings.Join(r.Header.Values("Access-Control-Request-Headers"), ", "))
	w.WriteHeader(http.StatusNoContent)
	return false
}

const allowOrigin = "Access-Control-Allow-Origin"
