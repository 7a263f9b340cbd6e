package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeStdio serves one client until its input ends or ctx is done.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	replies := &lineWriter{out: out}
	requests, valid := io.Pipe()
	go func() { valid.CloseWithError(filterLines(in, valid, replies)) }()
	err := s.protocol.Run(ctx, drainingTransport{&sdk.IOTransport{Reader: requests, Writer: replies}})
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// filterLines passes on the lines that are messages and answers the others, any of which would end the SDK's session.
func filterLines(in io.Reader, messages, replies io.Writer) error {
	const fault = `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":"send one JSON-RPC 2.0 message to a line"}}` + "\n"
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, sdk.DefaultMaxLineLength)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		_, err := jsonrpc.DecodeMessage(line)
		switch {
		case len(line) == 0:
			continue
		case !json.Valid(line):
			_, err = fmt.Fprintf(replies, fault, jsonrpc.CodeParseError)
		case err != nil:
			_, err = fmt.Fprintf(replies, fault, jsonrpc.CodeInvalidRequest)
		default:
			_, err = fmt.Fprintf(messages, "%s\n", line)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

// A lineWriter keeps the lines of several writers apart, and leaves its stream open.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lineWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(line)
}

func (*lineWriter) Close() error { return nil }

// drainingTransport holds back the end of the input until the requests before
// it are answered. The SDK would drop them, and a script that pipes in its
// requests would never learn what became of a call.
type drainingTransport struct{ sdk.Transport }

func (t drainingTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &drainingConn{Connection: conn}, err
}

type drainingConn struct {
	sdk.Connection
	pending sync.Map // for each request's ID, a channel that is closed once it is answered
}

func (c *drainingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.pending.LoadOrStore(request.ID, make(chan struct{}))
	}
	if errors.Is(err, io.EOF) {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // a question to the user will never be answered now
		defer cancel()
		for _, answered := range c.pending.Range {
			select {
			case <-answered.(chan struct{}):
			case <-ctx.Done():
			}
		}
	}
	return message, err
}

func (c *drainingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		if answered, ok := c.pending.LoadAndDelete(response.ID); ok {
			close(answered.(chan struct{}))
		}
	}
	return err
}
