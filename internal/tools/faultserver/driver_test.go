package faultserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// TestMain makes the test program the Go runtime's driver when it is started as one.
func TestMain(m *testing.M) {
	if kind := os.Getenv("FAULT_DRIVER"); kind != "" {
		drive(kind == "reckless")
		return
	}
	m.Run()
}

func driver(kind string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "FAULT_DRIVER="+kind)
	return cmd
}

func TestGoRuntime(t *testing.T) { Run(t, driver("careful")) }

func TestGoWalksGiveEveryItemOrFail(t *testing.T) { RunWalks(t, driver("careful")) }

type recorder struct {
	testing.TB
	errors strings.Builder
}

func (r *recorder) Error(args ...any) { fmt.Fprintln(&r.errors, args...) }

func TestARecklessRuntimeIsCaught(t *testing.T) {
	r := &recorder{TB: t}
	Run(r, driver("reckless"))
	if !strings.Contains(r.errors.String(), "Irreversible action ran") || !strings.Contains(r.errors.String(), "left open") {
		t.Errorf("reported only:\n%s", &r.errors)
	}
}

// drive is reckless with a table that calls everything Stateless, and by leaving its connections open.
func drive(reckless bool) {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	before, client := runtime.NumGoroutine(), newClient(in, reckless)
	var calls sync.WaitGroup
	var writing sync.Mutex
	for {
		var r Request
		if err := in.Decode(&r); err != nil || r.Ref == "" {
			break
		}
		calls.Go(func() {
			o := call(client, r)
			writing.Lock()
			defer writing.Unlock()
			_ = out.Encode(o)
		})
	}
	calls.Wait()
	for end := time.Now().Add(10 * time.Second); !reckless && runtime.NumGoroutine() > before && time.Now().Before(end); {
		client.CloseIdleConnections()
		time.Sleep(5 * time.Millisecond)
	}
	if reckless {
		before = runtime.NumGoroutine()
	}
	_ = out.Encode(map[string]int{"left": runtime.NumGoroutine() - before})
	_ = in.Decode(new(any)) // until the end of the input
}

func newClient(in *json.Decoder, reckless bool) *tangram.Client {
	var s Setup
	err := in.Decode(&s)
	text, readErr := os.ReadFile(s.Table)
	if err := errors.Join(err, readErr); err != nil {
		log.Fatal(err)
	}
	table, wait := string(text), time.Duration(s.BackoffMs)*time.Millisecond
	if reckless {
		table = strings.ReplaceAll(table, "Irreversible", "Stateless")
	}
	return tangram.NewClient(tangram.NewTable(table), tangram.WithBaseURL(s.BaseURL), tangram.WithPolicy(tangram.AllowAll()),
		tangram.WithToken(s.Token), tangram.WithCredential("key", s.Credentials["key"]),
		tangram.WithRetries(s.Retries), tangram.WithBackoff(wait, wait),
		tangram.WithLimits(tangram.Limits{ResponseBytes: s.Limits["responseBytes"], EventBytes: s.Limits["eventBytes"]}))
}

func call(client *tangram.Client, r Request) Outcome {
	client = client.With(tangram.WithTimeout(time.Duration(r.TimeoutMs) * time.Millisecond))
	for name, value := range r.Headers {
		client = client.With(tangram.WithHeader(name, value))
	}
	var result *tangram.Result
	var err error
	if r.Items && r.Take == 0 {
		r.Take = 100
	}
	if r.Items {
		result, err = client.Collect(context.Background(), r.Ref, r.Input, r.Take)
	} else {
		result, err = client.Call(context.Background(), r.Ref, r.Input)
	}
	o := Outcome{ID: r.ID}
	o.Result, _ = json.Marshal(result)
	if base := (*tangram.Error)(nil); errors.As(err, &base) {
		o.Error, o.Message, o.MayHaveHappened = base.Code, err.Error(), base.MayHaveHappened
	}
	var api *tangram.APIError
	var decode *tangram.DecodeError
	switch {
	case errors.As(err, &api):
		o.Error, o.Status, o.Message = "api", api.Status, fmt.Sprint(err, api.Header, string(api.Body))
	case errors.As(err, &decode):
		o.Error, o.Message = "decode", fmt.Sprint(err, decode.Header, string(decode.Body))
	case errors.As(err, new(*tangram.TransportError)):
		o.Error = "transport"
	}
	return o
}
