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

func (w *workspace) oneRead() read {
	if w.smoke {
		return read{w.file(shopDocument), "Orders.Get", `{"id": "o1"}`}
	}
	return read{w.document(github), "Issues.Get", `{"owner": "o", "repo": "r", "issue_number": 7}`}
}

func startUp() []benchmark { return []benchmark{pythonStart(), skillStart(), scriptStart()} }

func pythonStart() benchmark {
	const floor, peer = "httpx2 and one model", "githubkit"
	const oneModel = "import httpx2, pydantic\nclass One(pydantic.BaseModel):\n    id: int"
	return benchmark{"start/python", func(w *workspace) []candidate {
		dir, url, r := w.folder(), w.serveSamples(), w.oneRead()
		python := w.tool("venv/bin/python")
		w.run(dir, w.generator(), "generate", r.document, "--name", "api", "--python", ".")
		w.run(dir, python, "-m", "compileall", "-q", "api") // as installing it would
		script := func(name, python, text string) candidate {
			path := filepath.Join(dir, "start "+name+".py")
			w.write(path, text)
			return w.program(name, python, path)
		}
		return []candidate{
			script(ours, python, fmt.Sprintf("import api\napi.Client(base_url=%q).%s(**%s).id", url, strings.ToLower(r.ref), r.input)),
			script(floor, python, oneModel),
			script(byHand, python, fmt.Sprintf("%s\nOne.model_validate_json(httpx2.get(%q).content).id", oneModel, url+"/repos/o/r/issues/7")),
			script(peer, w.tool("peers/venv/bin/python"),
				fmt.Sprintf("import githubkit\nclient = githubkit.GitHub(base_url=%q)\nclient.rest.issues.get('o', 'r', 7).parsed_data.id", url)),
		}
	}, []goal{{seconds, ours, floor, 1.15}, {seconds, ours, peer, 1}}}
}

func skillStart() benchmark {
	const skill, floor = "skill", "three imports"
	return benchmark{"start/skill", func(w *workspace) []candidate {
		dir, url, r := w.folder(), w.serveSamples(), w.oneRead()
		python := w.tool("venv/bin/python")
		w.run(dir, w.generator(), "generate", r.document, "--skill", "api")
		agent := filepath.Join(dir, "api/scripts/tangram_agent.py")
		return []candidate{
			w.program(skill, python, "-I", "-S", agent, "call", r.ref, "--backend", url, "--input-json", r.input),
			w.program(floor, python, "-I", "-S", "-c", "import json, hashlib, http.client"),
		}
	}, []goal{{seconds, skill, floor, 1.8}}}
}

// A script's start is the engine's, and all that the command does before it with a small document.
func scriptStart() benchmark {
	const script, planned, floor = "script", "script --plan", "actions"
	return benchmark{"start/script", func(w *workspace) []candidate {
		source, file := w.file("examples/library/openapi.yaml"), filepath.Join(w.folder(), "one.js")
		w.run(w.root, "go", "build", "-o", w.temp, "./cmd/tangram-gateway")
		w.write(file, "return 1")
		return []candidate{
			w.program(script, w.generator(), "script", source, file),
			w.program(planned, w.generator(), "script", source, file, "--plan", "plan.json", "--backend", w.serveSamples()),
			w.program(floor, w.generator(), "actions", source),
		}
	}, []goal{{seconds, script, "", 0.05}, {seconds, planned, "", 0.05}}}
}

// FastMCP lists every operation as a tool. So do the "tools" candidates, a thousand
// to a page. Left to itself, tangram-gen offers a catalog for an API of this size.
var firstListing = benchmark{"mcp/github", func(w *workspace) []candidate {
	source, tools, catalog := w.document(github), w.folder(), w.folder()
	w.run(w.root, w.generator(), "generate", source, "--mcp", tools, "--mcp-mode", "tools", "--permit", "*")
	w.run(w.root, w.generator(), "generate", source, "--mcp", catalog, "--mcp-mode", "catalog")
	backend := w.serveSamples()
	serve := func(name string, args ...string) candidate {
		return w.server(name, append([]string{w.generator(), "mcp", "--backend", backend}, args...)...)
	}
	return []candidate{
		serve("source, tools", source, "--mode", "tools", "--permit", "*"),
		serve("source, catalog", source, "--mode", "catalog"),
		serve("generated, tools", tools),
		serve("generated, catalog", catalog),
		w.server("FastMCP", w.tool("peers/venv/bin/python"), w.file("bench/peers/fastmcp_server.py"), source),
	}
}, []goal{
	{seconds, "source, tools", "FastMCP", 1. / 4}, {seconds, "source, catalog", "FastMCP", 1. / 4},
	{seconds, "generated, tools", "FastMCP", 1. / 15}, {seconds, "generated, catalog", "FastMCP", 1. / 15},
}}

// server returns a candidate for an MCP server on stdio, timed from its start to its first listing.
func (w *workspace) server(name string, argv ...string) candidate {
	return candidate{name, func() (cost, error) {
		var log bytes.Buffer
		cmd := w.command(w.temp, argv...)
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
