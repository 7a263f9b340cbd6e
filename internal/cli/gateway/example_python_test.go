//go:build unix

package gateway

import (
	"os"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// publicPython returns the command of a Python that any user can run.
func publicPython(s *site, dir string) []string {
	home := filepath.Join(dir, "python-home")
	if _, err := os.Stat(home); err != nil {
		testenv.Run(s, ".", nil, filepath.Join(filepath.Dir(testenv.Tool(s, "mypy")), "python"), "testdata/copy_python.py", home)
	}
	return []string{"env", "PYTHONHOME=" + home, "LD_LIBRARY_PATH=" + home, filepath.Join(home, "python")}
}

func pythonAgent(s *site, dir string) []string {
	testenv.Run(s, dir, nil, testenv.Program(s), "generate", s.example("library/openapi.yaml"), "--python", "library", "--bare")
	testenv.Run(s, dir, nil, "cp", s.example("gateway/agent.py"), ".")
	return append(publicPython(s, dir), filepath.Join(dir, "agent.py"))
}

func skillAgent(s *site, dir string) []string {
	const calls = `set -e
"$@" call Books.List --input-json '{"title": "Moby"}'
"$@" call Books.Borrow --input-json '{"id": "b1", "days": 14}' --approval-wait 600 2>&1`
	testenv.Run(s, dir, nil, testenv.Program(s), "generate", s.example("library/openapi.yaml"), "--skill", "skills/library")
	runner := append(publicPython(s, dir), "-S", filepath.Join(dir, "skills/library/scripts/tangram_agent.py"))
	return append([]string{"sh", "-c", calls, "sh"}, runner...)
}
