package console

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/fatih/color"
	"github.com/mattn/go-colorable"
	"github.com/skratchdot/open-golang/open"
	"golang.org/x/term"

	"github.com/tangram-gen/tangram-gen/ir"
)

// IsTerminal reports whether a person is at the other end of stream.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ansiStderr returns standard error if it is a terminal that takes escape sequences, or else nil.
func (con *Console) ansiStderr() io.Writer {
	if !IsTerminal(con.Stderr) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return colorable.NewColorable(con.Stderr.(*os.File))
}

var severityColours = map[ir.Severity][]color.Attribute{
	ir.Error: {color.Bold, color.FgRed}, ir.Warning: {color.Bold, color.FgYellow}, ir.Note: {color.FgCyan},
}

// coloured returns standard error, and a function that colours text for it if a person who wants colour reads it.
func (con *Console) coloured(severity ir.Severity) (io.Writer, func(...any) string) {
	terminal := con.ansiStderr()
	if terminal == nil || os.Getenv("NO_COLOR") != "" {
		return con.Stderr, fmt.Sprint
	}
	colour := color.New(severityColours[severity]...)
	colour.EnableColor() // its own choice goes by standard output
	return terminal, colour.Sprint
}

// Progress shows on a terminal what is being done, once that has taken a while.
// Call done, which clears the line, before printing anything.
func (con *Console) Progress(doing string) (done func()) {
	terminal := con.ansiStderr()
	if terminal == nil {
		return func() {}
	}
	const delay, clearLine, longest = 400 * time.Millisecond, "\r\x1b[K", 60
	stop, start := make(chan struct{}), time.Now()
	var spinner sync.WaitGroup
	spinner.Go(func() {
		for frame, wait := 0, delay; ; frame, wait = frame+1, 100*time.Millisecond {
			select {
			case <-time.After(wait):
				Printf(terminal, "%s%c %.*s %.1fs", clearLine, `|/-\`[frame%4], longest, escapeLine(doing), time.Since(start).Seconds())
			case <-stop:
				if frame > 0 {
					Printf(terminal, clearLine)
				}
				return
			}
		}
	})
	return sync.OnceFunc(func() { close(stop); spinner.Wait() })
}

// Agrees reads a person's answer to a question that has been printed. Anything but yes is no.
func (con *Console) Agrees(ctx context.Context) bool {
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(con.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// ShowInBrowser does not wait for the browser, whose output goes nowhere. $BROWSER may name it.
func (con *Console) ShowInBrowser(url string) {
	start := open.Start
	if chosen := os.Getenv("BROWSER"); chosen != "" {
		start = func(url string) error { return exec.Command(chosen, url).Start() }
	}
	if start(url) != nil {
		con.Say("no browser could be started; open %s yourself", url)
	}
}

// Width returns how many columns the terminal at standard output has, or 0 if there is none.
func (con *Console) Width() int {
	file, ok := con.Stdout.(*os.File)
	if !ok || !IsTerminal(file) {
		return 0
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil || columns <= 0 {
		return 80
	}
	return columns
}
