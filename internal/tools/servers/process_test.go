package servers

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// installed returns the path of a file that scripts/install-servers puts under .tools.
func installed(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(testenv.Root(t), ".tools", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf(".tools/%s is not installed; run scripts/install-servers --all", name)
	}
	return path
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "internal/tools/servers/testdata", name)
}

// freeAddress returns a loopback address on which nothing listens, and its port.
func freeAddress(t *testing.T) (address, port string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	address = listener.Addr().String()
	_, port, _ = net.SplitHostPort(address)
	return address, port
}

// A program is a server's installed command. It runs with dir as its home, and
// inherits no variable, so it finds none of the developer's settings or accounts.
type program struct {
	path, dir string
	env       []string
}

func (p program) command(args []string) *exec.Cmd {
	command := exec.Command(p.path, args...)
	path := filepath.Dir(p.path) + string(os.PathListSeparator) + os.Getenv("PATH")
	command.Dir, command.Env = p.dir, append([]string{"HOME=" + p.dir, "PATH=" + path, "DO_NOT_TRACK=1"}, p.env...)
	return command
}

// run runs a command that prepares the server.
func (p program) run(t *testing.T, args ...string) {
	t.Helper()
	if output, err := p.command(args).CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", p.path, args, err, output)
	}
}

// serve starts the server, waits until it answers at readyURL, and ends its process after the test.
func (p program) serve(t *testing.T, readyURL string, args ...string) {
	t.Helper()
	log, err := os.Create(filepath.Join(p.dir, "server.log"))
	must(t, err)
	defer log.Close()
	command := p.command(args)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, endWithParent()
	must(t, command.Start())
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // the log says why it ended
		close(ended)
	}()
	t.Cleanup(func() { stop(command.Process, ended) })

	deadline := time.After(5 * time.Minute)
	for !answers(readyURL) {
		select {
		case <-ended:
			t.Fatalf("%s ended:\n%s", p.path, readFile(t, log.Name()))
		case <-deadline:
			t.Fatalf("%s does not answer:\n%s", p.path, readFile(t, log.Name()))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func answers(url string) bool {
	response, err := httpClient.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// stop first asks, so that the server can end what it has started.
func stop(process *os.Process, ended <-chan struct{}) {
	_ = process.Signal(os.Interrupt)
	select {
	case <-ended:
	case <-time.After(5 * time.Second):
		_ = process.Kill()
		<-ended
	}
}
