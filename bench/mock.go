package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/internal/tools/prism"
)

// A mockServer starts a mock, and returns its URL once it listens.
type mockServer struct {
	name  string
	start func() (url string, stop func() *os.ProcessState, err error)
}

func mocking() []benchmark {
	goals := []goal{{seconds, ours, "Prism", 1. / 10}}
	each := func(timed func(*workspace, mockServer) candidate) func(*workspace) []candidate {
		return func(w *workspace) (candidates []candidate) {
			for _, server := range w.mockServers() {
				candidates = append(candidates, timed(w, server))
			}
			return candidates
		}
	}
	return []benchmark{{"mock/start", each((*workspace).mockStart), goals}, {"mock/requests", each((*workspace).mockRequests), goals}}
}

func (w *workspace) mockServers() []mockServer {
	document, err := prism.Prepare(w.document(github), w.folder())
	w.check(err)
	own := func() (string, func() *os.ProcessState, error) {
		cmd := w.command(w.temp, w.generator(), "mock", document, "--listen", "127.0.0.1:0")
		stdout, err := cmd.StdoutPipe()
		if err := errors.Join(err, cmd.Start()); err != nil {
			return "", nil, err
		}
		stop := func() *os.ProcessState {
			_, _ = cmd.Process.Kill(), cmd.Wait() // which reports the kill
			return cmd.ProcessState
		}
		var ready struct{ Data struct{ Address string } }
		if err := json.NewDecoder(stdout).Decode(&ready); err != nil || ready.Data.Address == "" {
			return "", nil, fmt.Errorf("it printed no address, and ended with %v", stop())
		}
		return ready.Data.Address, stop, nil
	}
	return []mockServer{{ours, own}, {"Prism", func() (string, func() *os.ProcessState, error) {
		return prism.Start(w.ctx, w.tool(prism.Program), document)
	}}}
}

// mockPaths are reads for which both mocks have the document's example to send, so that they do the same work.
func (w *workspace) mockPaths() []string {
	if w.smoke {
		return []string{"/books"}
	}
	return []string{"/rate_limit", "/user", "/repos/o/r/languages", "/search/issues?q=bug&per_page=5"}
}

// mockStart is timed to the first answer, so that nothing that a mock puts off is left out.
func (w *workspace) mockStart(server mockServer) candidate {
	return candidate{server.name, func() (cost, error) {
		start := time.Now()
		url, stop, err := server.start()
		if err != nil {
			return cost{}, err
		}
		err = getOK(http.DefaultClient, url+w.mockPaths()[0])
		elapsed := time.Since(start)
		return cost{seconds: elapsed.Seconds(), memory: peakMemory(stop())}, err
	}}
}

// mockRequests gives the time of one request among those of eight connections, to a mock that is warm.
func (w *workspace) mockRequests(server mockServer) candidate {
	const connections, each = 8, 100
	url, stop, err := server.start()
	if w.check(err); err != nil {
		return candidate{}
	}
	client, paths := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}, w.mockPaths()
	w.cleanup(func() { stop() })
	run := func() (cost, error) {
		var group errgroup.Group
		start := time.Now()
		for range connections {
			group.Go(func() (err error) {
				for i := 0; i < each && err == nil; i++ {
					err = getOK(client, url+paths[i%len(paths)])
				}
				return err
			})
		}
		err := group.Wait()
		return cost{seconds: time.Since(start).Seconds() / (connections * each)}, err
	}
	_, err = run()
	w.check(err)
	return candidate{server.name, run}
}

func getOK(client *http.Client, url string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer made-up") // Prism asks for one
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if _, err = io.Copy(io.Discard, response.Body); err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return err
}
