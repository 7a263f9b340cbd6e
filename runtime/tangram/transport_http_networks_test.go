package tangram

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// secureServer returns a TLS server that wants a client certificate, and the config that suits it under any name.
func secureServer(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *tls.Config) {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server, &tls.Config{RootCAs: roots, ServerName: "example.com", Certificates: server.TLS.Certificates}
}

func shopClient(t *testing.T, opts ...Option) *Client {
	text, err := os.ReadFile("../conformance/tables/shop.json")
	if err != nil {
		t.Fatal(err)
	}
	return NewClient(NewTable(string(text)), opts...)
}

func TestPrivateCAAndClientCertificate(t *testing.T) {
	server, config := secureServer(t, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, len(r.TLS.PeerCertificates)) })
	c := shopClient(t, WithBaseURL(server.URL), WithPolicy(AllowAll()))
	if result, err := c.Call(t.Context(), "Files.Readme", nil, WithTLSConfig(config)); err != nil || string(result.Body) != "1" {
		t.Errorf("got %v, %v", result, err)
	}
	if _, err := c.Call(t.Context(), "Files.Readme", nil, WithRetries(0), WithTLSConfig(&tls.Config{RootCAs: config.RootCAs})); err == nil {
		t.Error("got in without a certificate")
	}
	if _, err := c.Call(t.Context(), "Carts.Clear", nil); err == nil || strings.Contains(err.Error(), "may have happened") {
		t.Errorf("an unknown authority gave %v", err)
	}
}

func TestProxy(t *testing.T) {
	if os.Getenv("TEST_PROXY") == "" { // net/http reads the environment once in a process
		cmd := exec.Command(os.Args[0], "-test.run=^TestProxy$")
		cmd.Env = append(os.Environ(), "TEST_PROXY=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	server, config := secureServer(t, func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, r.Host) })
	tunnels := make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tunnels <- r.Method + " " + r.Host + r.Header.Get("Authorization")
		up, _ := net.Dial("tcp", server.Listener.Addr().String())
		down, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(down, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(up, down) }()
		_, _ = io.Copy(down, up)
	}))
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "direct.test")
	c := shopClient(t, WithTLSConfig(config), WithToken("t0ken"))
	c.config.pool(network{tls: config}).DialContext = func(_ context.Context, _, address string) (net.Conn, error) {
		if address == proxy.Listener.Addr().String() {
			return net.Dial("tcp", address)
		}
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	for _, host := range []string{"api.shop.test", "direct.test"} {
		if result, err := c.Call(t.Context(), "Orders.Get", []byte(`{"id":"1"}`), WithBaseURL("https://"+host)); err != nil || string(result.Body) != host {
			t.Fatalf("got %v, %v", result, err)
		}
	}
	if len(tunnels) != 1 || <-tunnels != "CONNECT api.shop.test:443" || c.config.pool(network{direct: true}).Proxy != nil {
		t.Error("the proxy was not used for just the one host")
	}
}

func TestRedirectsToPrivateAddresses(t *testing.T) {
	server, config := secureServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "cdn.test" {
			http.Redirect(w, r, "https://cdn.test/zip", http.StatusFound)
		}
	})
	for _, test := range []struct{ looked, dialled, want string }{
		{"203.0.113.1", "203.0.113.1:443", "<nil>"},
		{"10.0.0.1", "", "does not lead to a public address"},
		{"203.0.113.1", "10.0.0.1:443", "may not lead to a private address"}, // the name's second answer differs
	} {
		c := shopClient(t, WithBaseURL(server.URL), WithTLSConfig(config), WithProxy(false), WithoutPrivateRedirects())
		c.config.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(test.looked)}, nil
		}
		for _, publicOnly := range []bool{false, true} {
			c.config.pool(network{direct: true, publicOnly: publicOnly, tls: config}).DialContext = func(context.Context, string, string) (net.Conn, error) {
				if err := refusePrivate("tcp", test.dialled, nil); publicOnly && err != nil {
					return nil, err
				}
				return net.Dial("tcp", server.Listener.Addr().String())
			}
		}
		if _, err := c.Call(t.Context(), "Files.Archive", nil); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%v: got %v", test, err)
		}
	}
}
