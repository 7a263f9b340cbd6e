package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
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

// FastMCP lists every operation as a tool. So do the "tools" entrants, a thousand
// to a page. Left to itself, tangram-gen offers a catalog for an API of this size.
var firstListing = contest{"mcp/github", func(l *lab) []entrant {
	source, tools, catalog := l.document(github), l.folder(), l.folder()
	l.run(l.root, l.generator(), "generate", source, "--mcp", tools, "--mcp-mode", "tools", "--permit", "*")
	l.run(l.root, l.generator(), "generate", source, "--mcp", catalog, "--mcp-mode", "catalog")
	serve := func(name string, args ...string) entrant {
		return l.server(name, append([]string{l.generator(), "mcp", "--backend", "http://127.0.0.1:9"}, args...)...)
	}
	return []entrant{
		serve("source, tools", source, "--mode", "tools", "--permit", "*"),
		serve("source, catalog", source, "--mode", "catalog"),
		serve("generated, tools", tools),
		serve("generated, catalog", catalog),
		l.server("FastMCP", l.tool("peers/venv/bin/python"), l.file("bench/peers/fastmcp_server.py"), source),
	}
}, []goal{
	{seconds, "source, tools", "FastMCP", 1. / 4}, {seconds, "source, catalog", "FastMCP", 1. / 4},
	{seconds, "generated, tools", "FastMCP", 1. / 15}, {seconds, "generated, catalog", "FastMCP", 1. / 15},
}}

// server enters an MCP server on stdio, timed from its start to its first listing.
func (l *lab) server(name string, argv ...string) entrant {
	return entrant{name, func() (cost, error) {
		var log bytes.Buffer
		cmd := l.command(l.temp, argv...)
		cmd.Stderr = &log
		spent, err := timeListing(cmd)
		if err != nil {
			return cost{}, failure(cmd, err, log.Bytes())
		}
		return spent, nil
	}}
}

func timeListing(cmd *exec.Cmd) (cost, error) {
	requests, inErr := cmd.StdinPipe()
	responses, outErr := cmd.StdoutPipe()
	start := time.Now()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return cost{}, err
	}
	listErr := listTools(requests, bufio.NewReader(responses))
	elapsed := time.Since(start)
	err := errors.Join(listErr, requests.Close(), cmd.Wait())
	return cost{seconds: elapsed.Seconds(), memory: peakMemory(cmd.ProcessState)}, err
}

func listTools(requests io.Writer, responses *bufio.Reader) error {
	const (
		initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
			`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
		list = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
	)
	for _, step := range []struct{ request, mark string }{{initialize, `"serverInfo"`}, {list, `"inputSchema"`}} {
		if _, err := fmt.Fprintln(requests, step.request); err != nil {
			return err
		}
		if err := readLineWith(responses, step.mark); err != nil {
			return err
		}
	}
	return nil
}

// readLineWith reads a line, whose start must have the mark. It keeps none of it: see peakMemory.
func readLineWith(r *bufio.Reader, mark string) error {
	part, more, err := r.ReadLine()
	if err == nil && !bytes.Contains(part, []byte(mark)) {
		return fmt.Errorf("the answer has no %s: %.300s", mark, part)
	}
	for more && err == nil {
		_, more, err = r.ReadLine()
	}
	return err
}
