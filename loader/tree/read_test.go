package tree

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/tangram-gen/tangram-gen/ir"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, err := io.WriteString(w, text)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func TestDecode(t *testing.T) {
	const clean = "a: é\nb: 😀\ufffd\n"
	saved := []string{
		"\ufeff" + clean, "\ufeff\ufeff" + clean, clean + "\x00\x00", clean + "\x1a", gzipped(t, "\ufeff"+clean),
	}
	for _, newline := range []string{"\r\n", "\r", "\r\r\n"} {
		saved = append(saved, strings.ReplaceAll(clean, "\n", newline))
	}
	for _, e := range []encoding.Encoding{
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	} {
		for _, mark := range []string{"", "\ufeff"} {
			data, err := e.NewEncoder().String(mark + clean)
			if err != nil {
				t.Fatal(err)
			}
			saved = append(saved, data, data+"\x1a")
		}
	}
	for _, data := range saved {
		if got, findings := Decode("f", []byte(data)); got != clean || findings != nil {
			t.Errorf("%q gives %q, %v", data, got, findings)
		}
	}
}

func TestReadFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "api.json")
	_, findings := ReadFile(path)
	wantFinding(t, findings, "api.json: error…does not exist…[source.read]")
	_, findings = ReadFile(dir)
	wantFinding(t, findings, "is a folder")

	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, findings := ReadFile(path); string(data) != "{}" || findings != nil {
		t.Errorf("got %q, %v", data, findings)
	}
	if err := os.Truncate(path, MaxSize+1); err != nil {
		t.Fatal(err)
	}
	_, findings = ReadFile(path)
	wantFinding(t, findings, "256 MiB…[source.limit]")
}

// endless never ends, like the output of yes.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestRead(t *testing.T) {
	if data, findings := Read("-", strings.NewReader("{}")); string(data) != "{}" || findings != nil {
		t.Errorf("got %q, %v", data, findings)
	}
	_, findings := Read("-", iotest.ErrReader(fs.ErrPermission))
	wantFinding(t, findings, "-: error…permission")
	_, findings = Read("-", endless{})
	wantFinding(t, findings, "[source.limit]")
}

func TestExcerpt(t *testing.T) {
	long := strings.Repeat("é", 500)
	lines := SplitLines([]byte("\ufeffa\r\n\té\x1b[0mX\r\n" + long + "X" + long))
	for _, c := range []struct {
		line, column int
		want         string // with "^" before the position
	}{
		{1, 0, "^a"},
		{1, 9, "a^"},
		{2, 7, " é\ufffd[0m^X"},
		{3, 1, "^" + strings.Repeat("é", 120) + "..."},
		{3, 501, "..." + strings.Repeat("é", 60) + "^X" + strings.Repeat("é", 56) + "..."},
		{0, 0, "^"},
		{4, 1, "^"},
	} {
		text, before := lines.Excerpt(ir.Position{Line: c.line, Column: c.column})
		if got := string([]rune(text)[:before]) + "^" + string([]rune(text)[before:]); got != c.want {
			t.Errorf("%d:%d: got %q, want %q", c.line, c.column, got, c.want)
		}
	}
}
