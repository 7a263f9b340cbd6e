// Package prism starts Prism, the mock server that ours is measured beside, so that it reaches no other host.
package prism

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// Program is where scripts/install-peers puts Prism, under .tools.
const Program = "prism/node_modules/.bin/prism"

var remoteReference = regexp.MustCompile(`"?\$ref"?\s*:\s*["']?(?:https?:)?//`)

// Prepare returns the path of a document that makes Prism send no request. It would call the addresses
// in callbacks, so a document that has some is copied to dir without them. One with remote references is refused.
func Prepare(document, dir string) (string, error) {
	data, err := os.ReadFile(document)
	if err != nil {
		return "", err
	} else if remoteReference.Match(data) {
		return "", errors.New("it has a remote reference, which Prism would fetch")
	} else if !regexp.MustCompile(`callbacks"?\s*:`).Match(data) {
		return document, nil
	}
	var root map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return "", fmt.Errorf("it has callbacks, which can be removed only from JSON: %w", err)
	}
	for _, item := range members(root["paths"]) {
		for _, operation := range members(item) {
			delete(members(operation), "callbacks")
		}
	}
	if data, err = json.Marshal(root); err != nil {
		return "", err
	}
	copied := filepath.Join(dir, "document.json")
	return copied, os.WriteFile(copied, data, 0o600)
}

func members(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

// Start runs Prism on a prepared document, and returns its URL once it listens. Call stop, unless there is an error.
func Start(ctx context.Context, program, document string) (url string, stop func() *os.ProcessState, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	cmd := exec.CommandContext(ctx, program, "mock", document, "--host", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--verboseLevel", "silent", "--multiprocess=false")
	cmd.Env = append(cmd.Environ(), "SCARF_ANALYTICS=false", "DO_NOT_TRACK=1")
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	stop = func() *os.ProcessState {
		_, _ = cmd.Process.Kill(), <-ended // it may have ended already
		return cmd.ProcessState
	}
	for {
		select {
		case err := <-ended:
			return "", nil, fmt.Errorf("it ended before it listened: %w", errors.Join(ctx.Err(), err, errors.New(cmd.ProcessState.String())))
		case <-time.After(10 * time.Millisecond):
		}
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			return "http://" + address.String(), stop, connection.Close()
		}
	}
}
