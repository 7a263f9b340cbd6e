package console

import (
	"os"
	"sync"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

var severityColours = map[ir.Severity]string{ir.Error: "1;31", ir.Warning: "1;33", ir.Note: "36"}

// canSteer reports whether stream is a terminal that knows escape sequences.
func canSteer(stream any) bool {
	return IsTerminal(stream) && os.Getenv("TERM") != "dumb" && enableEscapes(stream)
}

// paint colours text for standard error, if a person who wants colour reads that.
func (con *Console) paint(severity ir.Severity, text string) string {
	if os.Getenv("NO_COLOR") != "" || !canSteer(con.Stderr) {
		return text
	}
	return "\x1b[" + severityColours[severity] + "m" + text + "\x1b[0m"
}

// Progress shows on a terminal what is being done, once that has taken a while.
// Call done, which clears the line, before printing anything.
func (con *Console) Progress(doing string) (done func()) {
	if !canSteer(con.Stderr) {
		return func() {}
	}
	const patience, clearLine, longest = 400 * time.Millisecond, "\r\x1b[K", 60
	stop, start := make(chan struct{}), time.Now()
	var painter sync.WaitGroup
	painter.Go(func() {
		for frame, wait := 0, patience; ; frame, wait = frame+1, 100*time.Millisecond {
			select {
			case <-time.After(wait):
				Printf(con.Stderr, "%s%c %.*s %.1fs", clearLine, `|/-\`[frame%4], longest, oneLine(doing), time.Since(start).Seconds())
			case <-stop:
				if frame > 0 {
					Printf(con.Stderr, clearLine)
				}
				return
			}
		}
	})
	return sync.OnceFunc(func() { close(stop); painter.Wait() })
}
