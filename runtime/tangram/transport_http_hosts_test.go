package tangram

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestPublicHosts(t *testing.T) {
	for addrs, want := range map[string]bool{
		"203.0.113.1 2001:db8::1": true, "64:ff9b::203.0.113.1": true, "": false, "203.0.113.1 10.0.0.1": false,
		"0.0.0.0": false, "100.64.0.1": false, "169.254.0.1": false, "fd00::1": false, "fe80::1": false,
		"::ffff:192.168.0.1": false, "64:ff9b::127.0.0.1": false, "2002:7f00:1::": false,
	} {
		c := config{lookup: func(context.Context, string, string) (found []netip.Addr, _ error) {
			for _, addr := range strings.Fields(addrs) {
				found = append(found, netip.MustParseAddr(addr))
			}
			return found, nil
		}}
		if got := c.isPublicHost(t.Context(), "cdn.test"); got != want {
			t.Errorf("%s: got %v", addrs, got)
		}
	}
}

func TestDialerRefusesAPrivateAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("reached") }))
	defer server.Close()
	c := config{publicOnly: true, network: network{direct: true}}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	resp, err := c.roundTrip(req, true)
	if err == nil {
		_ = resp.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "private address") {
		t.Errorf("got %v", err)
	}
}
