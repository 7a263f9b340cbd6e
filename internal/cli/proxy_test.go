package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// net/http reads the variables once in a process, so this runs the program.
func TestCallUsesTheProxyOfTheEnvironment(t *testing.T) {
	proxy, _ := countingServer(t, http.HandlerFunc(echoRequest))
	env := []string{"HTTP_PROXY=" + proxy, "NO_PROXY=", "no_proxy="}
	call := []string{"call", tempFile(t, "depot.yaml", depotDocument), "list", "--backend", "http://depot.test"}
	for _, args := range [][]string{call, append(call, "--proxy")} {
		if printed := testenv.Run(t, ".", env, testenv.Program(t), args...); !strings.Contains(printed, "GET http://depot.test/crates") {
			t.Errorf("%v printed %s", args, printed)
		}
	}
}
