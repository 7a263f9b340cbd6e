package cli

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

// showInBrowser does not wait for the browser, which must not write to the envelope's output either.
func (con *program) showInBrowser(url string) {
	for _, command := range browsers() {
		browser := exec.Command(command[0], append(command[1:], url)...)
		if browser.Start() == nil {
			go func() { _ = browser.Wait() }() // it is the user's now
			return
		}
	}
	console.Printf(con.Stderr, "tangram-gen: no browser could be started; open %s yourself\n", url)
}

// browsers returns the commands that may open a URL, the best first.
func browsers() [][]string {
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		return [][]string{{chosen}}
	case runtime.GOOS == "darwin":
		return [][]string{{"open"}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler"}}
	}
	return [][]string{{"xdg-open"}, {"x-www-browser"}}
}
