package tangram

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// A mortalListener's connections go dead when the epoch changes: they stay open and lose all that is written to them.
type mortalListener struct {
	net.Listener
	epoch atomic.Int32
}

type mortalConn struct {
	net.Conn
	dead func() bool
}

func (l *mortalListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	born := l.epoch.Load()
	return mortalConn{conn, func() bool { return l.epoch.Load() != born }}, err
}

func (c mortalConn) Write(p []byte) (int, error) {
	if c.dead() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestADeadHTTP2ConnectionIsReplaced(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+" "+r.UserAgent())
	}))
	listener := &mortalListener{Listener: server.Listener}
	server.Listener, server.EnableHTTP2 = listener, true
	server.StartTLS()
	defer server.Close()
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(server.Certificate())
	table := NewTable(fmt.Sprintf(`{"format":"1","api":{"server":{"url":%q}}}`, server.URL))
	client := NewClient(table, WithTLSConfig(trust), WithBackoff(1, 1))
	defer client.CloseIdleConnections()
	pings := client.config.pool(client.config.network).HTTP2
	pings.SendPingTimeout /= 100
	pings.PingTimeout /= 10

	for range 2 {
		result, err := client.Do(t.Context(), Request{Path: "/status"})
		if err != nil || string(result.Body) != "HTTP/2.0 tangram-go" {
			t.Fatalf("got %+v, %v", result, err)
		}
		listener.epoch.Add(1)
	}
}
