//go:build unix

package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

func TestTheChosenBrowserGetsTheURL(t *testing.T) {
	const url = "http://127.0.0.1:1/?a=1&b=2"
	var stderr bytes.Buffer
	con, browser := &program{console.Console{Stderr: &stderr}}, filepath.Join(t.TempDir(), "browser")
	t.Setenv("BROWSER", browser)
	if con.showInBrowser(url); !strings.Contains(stderr.String(), "open "+url+" yourself") {
		t.Errorf("without the program: %s", &stderr)
	}

	stderr.Reset()
	if err := syscall.Mkfifo(browser+".seen", 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(browser, []byte("#!/bin/sh\nprintf %s \"$1\" > \"$0.seen\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if con.showInBrowser(url); stderr.Len() > 0 {
		t.Fatal(&stderr)
	}
	if seen, err := os.ReadFile(browser + ".seen"); string(seen) != url {
		t.Errorf("the browser got %q, %v", seen, err)
	}
}
