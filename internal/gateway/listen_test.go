package gateway_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/gateway"
)

func TestPlainHTTPIsForLoopback(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := (gateway.ListenConfig{Address: address}).Listen(); !errors.Is(err, gateway.ErrExposed) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestSockets(t *testing.T) {
	w := &world{TB: t, dir: t.TempDir()}
	path := filepath.Join(w.dir, "socket")
	dead := must(net.Listen("unix", path)).(*net.UnixListener)
	dead.SetUnlinkOnClose(false)
	dead.Close()
	for given, want := range map[os.FileMode]string{0: "Srw-------", 0o660: "Srw-rw----"} {
		l := must(gateway.ListenConfig{Address: "unix:" + path, Mode: given}.Listen())
		w.equal("the mode", must(os.Stat(path)).Mode(), want)
		if _, err := (gateway.ListenConfig{Address: "unix:" + path}).Listen(); err == nil {
			t.Error("a live socket was taken over")
		}
		w.ok(l.Close())
		w.equal("what is left", must(os.ReadDir(w.dir)), []any{})
	}
	if _, err := (gateway.ListenConfig{Address: "unix:" + w.file("socket", "mine")}).Listen(); err == nil || string(must(os.ReadFile(path))) != "mine" {
		t.Errorf("a file in the way: %v", err)
	}
}
