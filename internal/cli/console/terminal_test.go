//go:build unix

package console

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTheChosenBrowserGetsTheURL(t *testing.T) {
	const url = "http://127.0.0.1:1/?a=1&b=2"
	var stderr bytes.Buffer
	con, browser := &Console{Stderr: &stderr}, filepath.Join(t.TempDir(), "browser")
	t.Setenv("BROWSER", browser)
	con.ShowInBrowser(url)
	if !strings.Contains(stderr.String(), "open "+url+" yourself") {
		t.Errorf("without the program: %s", &stderr)
	}

	stderr.Reset()
	if err := syscall.Mkfifo(browser+".seen", 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(browser, []byte("#!/bin/sh\nprintf %s \"$1\" > \"$0.seen\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	con.ShowInBrowser(url)
	if stderr.Len() > 0 {
		t.Fatal(&stderr)
	}
	if seen, err := os.ReadFile(browser + ".seen"); string(seen) != url {
		t.Errorf("the browser got %q, %v", seen, err)
	}
}
