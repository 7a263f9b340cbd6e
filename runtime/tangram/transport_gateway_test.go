package tangram

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

// internal/gateway tests the transport and the relay against a real gateway.

func TestGatewayAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"unix:/run/g.sock":       "http://localhost",
		"127.0.0.1:8080":         "http://127.0.0.1:8080",
		"[::1]:8080":             "http://[::1]:8080",
		"gateway.test:8443":      "https://gateway.test:8443",
		"http://gateway.test/g/": "http://gateway.test/g",
		"unix:":                  "",
		"gateway.test":           "",
		"ftp://gateway.test":     "",
	} {
		if g, err := newGateway(address, "token"); g.url != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q, %v; want %q", address, g.url, err, want)
		}
	}
}

func TestGatewayNeedsBothVariables(t *testing.T) {
	for _, unset := range []string{"TANGRAM_GATEWAY", "TANGRAM_GATEWAY_TOKEN"} {
		t.Setenv("TANGRAM_GATEWAY", "unix:"+t.TempDir()+"/socket")
		t.Setenv("TANGRAM_GATEWAY_TOKEN", "token")
		t.Setenv(unset, "")
		err := NewClient(NewTable(`{"format":"1","api":{}}`), WithGateway()).Err()
		if CodeOf(err) != CodeInvalidArguments || !strings.Contains(err.Error(), unset) {
			t.Errorf("without %s: %v", unset, err)
		}
	}
}

func TestRelayedBodiesAreRedactedHoweverTheyAreCut(t *testing.T) {
	const secret = "abababab-1"
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{secret, "ab", "a", "-1", "x", secret[:9]}
	for range 500 {
		var text string
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		cut := random.IntN(len(text) + 1)
		for _, source := range []io.Reader{
			iotest.OneByteReader(strings.NewReader(text)),
			iotest.DataErrReader(io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]))),
		} {
			got, err := io.ReadAll(newRedactedBody(io.NopCloser(source), newRedactor([]string{secret}, minSecretInAnswer)))
			if want := strings.ReplaceAll(text, secret, redacted); string(got) != want || err != nil {
				t.Fatalf("%q gives %q, %v; want %q", text, got, err, want)
			}
		}
	}
}
