package cli

import (
	"os"
	"os/exec"

	"github.com/skratchdot/open-golang/open"
)

// showInBrowser does not wait for the browser, whose output goes nowhere. $BROWSER may name it.
func (con *program) showInBrowser(url string) {
	start := open.Start
	if chosen := os.Getenv("BROWSER"); chosen != "" {
		start = func(url string) error { return exec.Command(chosen, url).Start() }
	}
	if start(url) != nil {
		con.Say("no browser could be started; open %s yourself", url)
	}
}
