//go:build unix

package cli

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestAPromptDoesNotShowTheSecret(t *testing.T) {
	t.Setenv("TANGRAM_HOME", t.TempDir())
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	s, long := newAccountServer(t), strings.Repeat("k", 5000) // beyond a line of a terminal's own editor
	document := accountDocument(t, s.url, s.url, keyScheme)
	shown := make(chan string)
	go func() {
		screen := bufio.NewReader(keyboard)
		for prompt := ""; !strings.HasSuffix(prompt, s.url+": "); {
			more, err := screen.ReadString(' ')
			if prompt += more; err != nil {
				break
			}
		}
		_, _ = keyboard.WriteString(long + "x\x7f\r")
		rest, _ := io.ReadAll(screen) // it ends with an error once the terminal is closed
		shown <- string(rest)
	}()
	status := run(t.Context(), []string{"connect", document}, terminal, terminal, terminal)
	_ = terminal.Close()
	if got := <-shown; status != 0 || strings.Contains(got, "kkk") || !strings.Contains(got, "use it with --connected") {
		t.Fatalf("exit %d: %s", status, got)
	}
	mustExecute(t, "call", document, "listNotes", "--connected")
	if s.take() != long {
		t.Error("another key was stored")
	}
}
