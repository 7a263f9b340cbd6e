//go:build unix

package gateway

import (
	"bufio"
	"bytes"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// Each agent finds Moby-Dick, prints the id of the approval that it waits for, and borrows
// the book. Its function puts it in a folder that anyone can read, and returns its command.
var agents = map[string]func(s *site, dir string) []string{
	"python": pythonAgent,
	"skill":  skillAgent,
	"go": func(s *site, dir string) []string {
		testenv.Run(s, s.example("gateway"), nil, "go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "agent"), ".")
		return []string{filepath.Join(dir, "agent")}
	},
	"typescript": func(s *site, dir string) []string {
		testenv.Run(s, dir, nil, testenv.Program(s), "generate", s.example("library/openapi.yaml"), "--name", "library", "--typescript", "library-ts")
		testenv.Run(s, dir, nil, testenv.Tool(s, "tsc"), "-p", "library-ts")
		testenv.Run(s, dir, nil, "cp", s.example("gateway/agent.mjs"), ".")
		return []string{testenv.Tool(s, "node"), filepath.Join(dir, "agent.mjs")}
	},
}

// prelude shows what the agent's user can see and do, and then becomes the agent.
const prelude = `echo "user $(id -un)"; env
test -r "$THE_STORE" || echo "the store is closed"
"$THE_PROGRAM" approval approve any --store "$THE_STORE"
exec "$@"`

func TestExampleAsAnotherUser(t *testing.T) {
	testenv.NotQuick(t, "it builds the agents and needs root")
	testenv.NeedRoot(t)
	nobody := must(user.Lookup("nobody"))
	public := must(os.MkdirTemp("", "public"))
	t.Cleanup(func() { os.RemoveAll(public) })
	program := filepath.Join(public, "tangram-gateway")
	must(0, os.Chmod(public, 0o755))
	testenv.Run(t, public, nil, "cp", must(os.Executable()), program)

	s := newSite(t, "")
	s.env = append(s.env, "THE_STORE="+s.store, "THE_PROGRAM="+program, "A_COPY=Bearer "+server.Card)
	s.ok("grant", "add", "agent", "--connection", "library", "--needs", s.example("gateway/needs.yaml"))
	commands := map[string][]string{}
	for name, install := range agents {
		commands[name] = install(s, public)
	}
	var seen strings.Builder
	for _, flags := range [][]string{
		{"--listen", "unix:" + filepath.Join(public, "socket"), "--socket-group", nobody.Gid},
		{"--listen", "127.0.0.1:0"},
	} {
		gateway := s.serve(flags...)
		for name, command := range commands {
			printed := s.borrowWith(command)
			s.contains(printed, "user nobody", "TANGRAM_GATEWAY="+gateway.address+"\n", "the store is closed", "the store cannot be opened", "on_shelf", "on_loan")
			if reads, loans := s.reached("GET /books"), s.reached("POST /books/b1/borrow"); reads != 1 || loans != 1 || strings.Contains(printed, "warning") {
				t.Errorf("%s at %s made %d reads and %d loans:\n%s", name, gateway.address, reads, loans, printed)
			}
			seen.WriteString(printed)
		}
		must(0, gateway.Process.Signal(syscall.SIGTERM))
		if err := gateway.Wait(); err != nil {
			t.Errorf("serve ended with %v", err)
		}
		s.contains(gateway.log.String(), `"action":"Books.Borrow"`, `"msg":"stopped"`)
		seen.WriteString(gateway.log.String())
	}
	seen.WriteString(s.borrowWith(commands["go"])) // with none running, exec serves its own
	if dump := storetest.Dump(t, s.store); !strings.Contains(dump, "env:CARD") || strings.Contains(seen.String()+dump, server.Card) {
		t.Errorf("the secret is in the store, a log or the agent's reach:\n%s", &seen)
	}
}

// borrowWith runs an agent, approves its loan once it waits, and returns all that it printed.
func (s *site) borrowWith(agent []string) string {
	s.restock()
	var printed, stderr bytes.Buffer
	command := s.command(slices.Concat([]string{"exec", "agent", "--user", "nobody", "--", "sh", "-c", prelude, "sh"}, agent)...)
	command.Stderr = &stderr
	lines, approval, approved := bufio.NewScanner(must(command.StdoutPipe())), regexp.MustCompile(`apr_[a-z0-9]{20}`), false
	must(0, command.Start())
	for lines.Scan() {
		printed.WriteString(lines.Text() + "\n")
		if id := approval.FindString(lines.Text()); id != "" && !approved {
			approved = true
			if s.reached("POST /books/b1/borrow") != 0 {
				s.Error("the loan did not wait")
			}
			s.contains(s.ok("approval", "list").text, id, `"days":14`)
			s.ok("approval", "approve", id)
		}
	}
	if err := command.Wait(); err != nil || !approved {
		s.Fatalf("%v, approved %v: %v\n%s%s", agent, approved, err, &printed, &stderr)
	}
	return printed.String() + stderr.String()
}

func TestExecWarnsAndEndsAsItsChildDoes(t *testing.T) {
	s := newSite(t, "")
	s.ok("grant", "add", "agent", "--connection", "library")
	for script, status := range map[string]int{"exit 7": 7, "kill -TERM $PPID; exec sleep 60": 128 + 15} {
		command := s.command("exec", "agent", "--", "sh", "-c", script)
		printed, _ := command.CombinedOutput()
		s.contains(string(printed), "warning", "can open the store")
		if command.ProcessState.ExitCode() != status {
			t.Errorf("%s: exit %d, want %d", script, command.ProcessState.ExitCode(), status)
		}
	}
}
