package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A read is one action of an API, with an input that serveSamples answers.
type read struct{ document, ref, input string }

func (l *lab) oneRead() read {
	if l.smoke {
		return read{l.file(shopDocument), "Orders.Get", `{"id": "o1"}`}
	}
	return read{l.document(github), "Issues.Get", `{"owner": "o", "repo": "r", "issue_number": 7}`}
}

func startUp() []contest { return []contest{pythonStart(), skillStart()} }

func pythonStart() contest {
	const floor, peer = "httpx2 and one model", "githubkit"
	return contest{"start/python", func(l *lab) []entrant {
		dir, url, r := l.folder(), l.serveSamples(), l.oneRead()
		python := l.tool("venv/bin/python")
		l.run(dir, l.generator(), "generate", r.document, "--name", "api", "--python", ".")
		l.run(dir, python, "-m", "compileall", "-q", "api") // as installing it would
		script := func(name, python, text string) entrant {
			path := filepath.Join(dir, "start "+name+".py")
			l.write(path, text)
			return l.program(name, python, path)
		}
		return []entrant{
			script(ours, python, fmt.Sprintf("import api\napi.Client(base_url=%q).%s(**%s).id", url, strings.ToLower(r.ref), r.input)),
			script(floor, python, "import httpx2, pydantic\nclass One(pydantic.BaseModel):\n    id: int"),
			script(peer, l.tool("peers/venv/bin/python"),
				fmt.Sprintf("import githubkit\nclient = githubkit.GitHub(base_url=%q)\nclient.rest.issues.get('o', 'r', 7).parsed_data.id", url)),
		}
	}, []goal{{seconds, ours, floor, 1.5}, {seconds, ours, peer, 1}}}
}

func skillStart() contest {
	const skill, floor = "skill", "three imports"
	return contest{"start/skill", func(l *lab) []entrant {
		dir, url, r := l.folder(), l.serveSamples(), l.oneRead()
		python := l.tool("venv/bin/python")
		l.run(dir, l.generator(), "generate", r.document, "--skill", "api")
		agent := filepath.Join(dir, "api/scripts/tangram_agent.py")
		return []entrant{
			l.program(skill, python, "-I", "-S", agent, "call", r.ref, "--backend", url, "--input-json", r.input),
			l.program(floor, python, "-I", "-S", "-c", "import json, hashlib, http.client"),
		}
	}, []goal{{seconds, skill, floor, 3}}}
}
