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
)

const shopDocument = "bench/clients/shop.yaml"

// A job is a call that every driver knows, with the number of orders in its result.
type job struct {
	name   string
	orders int
}

func calls() (all []contest) {
	for _, j := range []job{{"object", 1}, {"page", 100}} {
		all = append(all,
			typedCall("go", j, (*lab).goDriver),
			typedCall("python", j, (*lab).pythonDriver),
			typedCall("typescript", j, (*lab).typeScriptDriver, "by hand with a timeout"),
		)
	}
	return all
}

// typedCall gives each way a process of its own, so that none collects another's garbage.
func typedCall(language string, j job, build func(l *lab, dir string) []string, otherWays ...string) contest {
	return contest{"call/" + language + "/" + j.name, func(l *lab) (entrants []entrant) {
		dir, url := l.folder(), l.serveSamples()
		l.run(dir, l.generator(), "generate", l.file(shopDocument), "--name", "shop", "--"+language, ".")
		argv := build(l, dir)
		for _, way := range append([]string{generated, byHand}, otherWays...) {
			entrants = append(entrants, l.caller(way, j, dir, append(argv, url, way, j.name)))
		}
		return entrants
	}, []goal{{seconds, generated, byHand, 1.15}}}
}

func (l *lab) goDriver(dir string) []string {
	l.write(filepath.Join(dir, "driver/calls.go"), l.clientFile("calls.go"))
	l.run(dir, "go", "build", "-o", "calls", "driver/calls.go")
	return []string{filepath.Join(dir, "calls")}
}

func (l *lab) pythonDriver(dir string) []string {
	l.write(filepath.Join(dir, "calls.py"), l.clientFile("calls.py"))
	return []string{l.tool("venv/bin/python"), "calls.py"}
}

func (l *lab) typeScriptDriver(dir string) []string {
	l.write(filepath.Join(dir, "calls.mjs"), l.clientFile("calls.mjs"))
	l.run(dir, l.tool("node/node_modules/.bin/tsc"), "-p", ".")
	return []string{"node", "calls.mjs"}
}

func (l *lab) clientFile(name string) string {
	data, err := os.ReadFile(l.file("bench/clients/" + name))
	l.check(err)
	return string(data)
}

// caller enters a driver, whose cost is the mean time of a call in a batch. For
// each number on its input, a driver makes that many calls and prints how many
// orders it read in the last.
func (l *lab) caller(name string, j job, dir string, argv []string) entrant {
	batch, warmUp := 100, 4000 // Node takes thousands of calls to settle
	if l.smoke {
		batch, warmUp = 1, 1
	}
	ask := l.converse(dir, argv)
	run := func(count int) (cost, error) {
		start := time.Now()
		answer, err := ask(strconv.Itoa(count))
		if err == nil && answer != strconv.Itoa(j.orders) {
			err = fmt.Errorf("it read %q orders, not %d", answer, j.orders)
		}
		return cost{seconds: time.Since(start).Seconds() / float64(count)}, err
	}
	if l.err == nil {
		_, l.err = run(warmUp)
	}
	return entrant{name, func() (cost, error) { return run(batch) }}
}

// converse starts a program that answers each line with one, until the contest is over.
func (l *lab) converse(dir string, argv []string) (ask func(line string) (string, error)) {
	var stderr bytes.Buffer
	cmd := l.command(dir, argv...)
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	l.check(err)
	out, err := cmd.StdoutPipe()
	if l.check(err); l.err == nil {
		l.check(cmd.Start())
		l.afterwards(func() { _, _ = in.Close(), cmd.Wait() })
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
func (l *lab) serveSamples() string {
	order, routes := l.sample("order.json"), http.NewServeMux()
	for route, body := range map[string]string{
		"GET /orders/o1":          order,
		"GET /orders":             "[" + strings.Repeat(order+",", 99) + order + "]",
		"GET /repos/o/r/issues/7": l.sample("issue.json"),
	} {
		routes.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = fmt.Fprint(w, body)
		})
	}
	server := httptest.NewServer(routes)
	l.afterwards(server.Close)
	return server.URL
}

func (l *lab) sample(name string) string {
	var compact bytes.Buffer
	l.check(json.Compact(&compact, []byte(l.clientFile(name))))
	return compact.String()
}
