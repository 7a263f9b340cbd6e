package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The ways in which a driver can make its calls.
const (
	generated = "generated"
	byHand    = "by hand"
	scoped    = "with a pin and a rule"
	hiding    = "with a hidden field too"
)

const shopDocument = "bench/clients/shop.yaml"

// A job is a call that every driver knows, with the number of orders in its result.
type job struct {
	name   string
	orders int
}

func calls() (all []benchmark) {
	for _, j := range []job{{"object", 1}, {"page", 100}} {
		all = append(all,
			typedCall("go", j, 1.15, (*workspace).goDriver),
			typedCall("python", j, 1.1, (*workspace).pythonDriver),
			typedCall("typescript", j, 1.1, (*workspace).typeScriptDriver, "by hand with a timeout"),
		)
	}
	return all
}

// typedCall gives each way a process of its own, so that none collects another's garbage.
func typedCall(language string, j job, atMost float64, build func(w *workspace, dir string) []string, otherWays ...string) benchmark {
	return benchmark{"call/" + language + "/" + j.name, func(w *workspace) (candidates []candidate) {
		dir, url := w.folder(), w.serveSamples()
		w.run(dir, w.generator(), "generate", w.file(shopDocument), "--name", "shop", "--"+language, ".")
		argv := build(w, dir)
		for _, way := range append([]string{generated, scoped, hiding, byHand}, otherWays...) {
			candidates = append(candidates, w.caller(way, j, dir, append(argv, url, way, j.name)))
		}
		return candidates
	}, []goal{{seconds, generated, byHand, atMost}, {seconds, scoped, generated, 1.1}, {seconds, hiding, generated, 1.1}}}
}

func (w *workspace) goDriver(dir string) []string {
	w.write(filepath.Join(dir, "driver/calls.go"), w.clientFile("calls.go"))
	w.run(dir, "go", "build", "-o", "calls", "driver/calls.go")
	return []string{filepath.Join(dir, "calls")}
}

func (w *workspace) pythonDriver(dir string) []string {
	w.write(filepath.Join(dir, "calls.py"), w.clientFile("calls.py"))
	return []string{w.tool("venv/bin/python"), "calls.py"}
}

func (w *workspace) typeScriptDriver(dir string) []string {
	w.write(filepath.Join(dir, "calls.mjs"), w.clientFile("calls.mjs"))
	w.run(dir, w.tool("node/node_modules/.bin/tsc"), "-p", ".")
	return []string{"node", "calls.mjs"}
}

func (w *workspace) clientFile(name string) string {
	data, err := os.ReadFile(w.file("bench/clients/" + name))
	w.check(err)
	return string(data)
}

// caller returns a candidate for a driver, whose cost is the mean time of a call in a batch. For
// each number on its input, a driver makes that many calls and prints how many
// orders it read in the last.
func (w *workspace) caller(name string, j job, dir string, argv []string) candidate {
	batch, warmUp := 100, 4000 // Node takes thousands of calls to warm up
	if w.smoke {
		batch, warmUp = 1, 1
	}
	ask := w.startDriver(dir, argv)
	run := func(count int) (cost, error) {
		start := time.Now()
		answer, err := ask(strconv.Itoa(count))
		if err == nil && answer != strconv.Itoa(j.orders) {
			err = fmt.Errorf("it read %q orders, not %d", answer, j.orders)
		}
		return cost{seconds: time.Since(start).Seconds() / float64(count)}, err
	}
	if w.err == nil {
		_, w.err = run(warmUp)
	}
	return candidate{name, func() (cost, error) { return run(batch) }}
}

// startDriver starts a program that answers each line with one, until the benchmark is over.
func (w *workspace) startDriver(dir string, argv []string) (ask func(line string) (string, error)) {
	var stderr bytes.Buffer
	cmd := w.command(dir, argv...)
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	w.check(err)
	out, err := cmd.StdoutPipe()
	w.check(err)
	if w.err == nil {
		w.check(cmd.Start())
		w.cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	}
	answers := bufio.NewScanner(out)
	return func(line string) (string, error) {
		if _, err := fmt.Fprintln(in, line); err != nil || !answers.Scan() {
			err := fmt.Errorf("it stopped answering: %w", cmd.Wait())
			return "", failure(cmd, err, stderr.Bytes())
		}
		return answers.Text(), nil
	}
}

// serveSamples returns the URL of a server of the shop's orders and of one GitHub issue.
// It does as little as it can, so that the clients' own time shows.
func (w *workspace) serveSamples() string {
	order, routes := w.sample("order.json"), http.NewServeMux()
	for route, body := range map[string]string{
		"GET /orders/o1":          order,
		"GET /orders":             "[" + strings.Repeat(order+",", 99) + order + "]",
		"GET /repos/o/r/issues/7": w.sample("issue.json"),
	} {
		routes.HandleFunc(route, func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("Content-Type", "application/json")
			rw.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = fmt.Fprint(rw, body)
		})
	}
	server := httptest.NewServer(routes)
	w.cleanup(server.Close)
	return server.URL
}

func (w *workspace) sample(name string) string {
	var compact bytes.Buffer
	w.check(json.Compact(&compact, []byte(w.clientFile(name))))
	return compact.String()
}
