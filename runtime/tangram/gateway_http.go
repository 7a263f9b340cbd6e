package tangram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// longPoll is the longest that one request asks a gateway to wait for something.
const longPoll = 25 * time.Second

// A gateway is the transport to one.
type gateway struct {
	url    string
	socket string // the path, if it is not reached over TCP
	token  string
}

func newGateway(address, token string) (*gateway, error) {
	g := &gateway{token: token}
	if token == "" || hasControl(token) {
		return g, errors.New("the gateway's token is empty or not on one line")
	}
	if path, ok := strings.CutPrefix(address, "unix:"); ok && path != "" {
		g.url, g.socket = "http://localhost", path
		return g, nil
	}
	if host, _, err := net.SplitHostPort(address); err == nil && !strings.Contains(address, "://") {
		scheme := "https://"
		if isLoopback(host) {
			scheme = "http://"
		}
		address = scheme + address
	}
	e, err := parseEndpoint(address)
	if err != nil || e.url.Host == "unix:" {
		return g, errors.New("the gateway's address must be unix:PATH, HOST:PORT or an http or https URL")
	}
	g.url = e.origin + e.path
	return g, nil
}

func (g *gateway) newRequest(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, g.url+path, body)
	if err != nil {
		return nil, err
	}
	if req.Header.Set("Authorization", "Bearer "+g.token); contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	return req, nil
}

// roundTrip follows no redirect and uses no proxy of the environment's, either of which would see the token.
func (g *gateway) roundTrip(c *config, req *http.Request) (resp *http.Response, err error) {
	if g.socket != "" {
		resp, err = g.socketPool().RoundTrip(req)
	} else {
		direct := config{httpClient: c.httpClient, network: network{direct: true, tls: c.network.tls}, pools: c.pools}
		resp, err = direct.transmit(req, false)
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from the gateway: %w", err)
	}
	return resp, nil
}

func (g *gateway) socketPool() *http.Transport {
	pool, ok := sharedPools.Load(g.socket)
	if !ok {
		fresh := network{direct: true}.newPool()
		fresh.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", g.socket)
		}
		pool, _ = sharedPools.LoadOrStore(g.socket, fresh)
	}
	return pool.(*http.Transport)
}

// get reads an envelope's data, which the gateway may hold back for wait.
func (g *gateway) get(ctx context.Context, c *config, path string, query url.Values, wait time.Duration, data any) error {
	if wait > 0 {
		query.Set("wait", strconv.FormatFloat(wait.Seconds(), 'f', 3, 64))
	}
	req, err := g.newRequest(ctx, http.MethodGet, path+"?"+query.Encode(), "", nil)
	if err != nil {
		return err
	}
	return g.ask(c, req, wait, data)
}

func (g *gateway) ask(c *config, req *http.Request, wait time.Duration, data any) error {
	if c.limits.Timeout > 0 {
		ctx, cancel := context.WithTimeout(req.Context(), wait+c.limits.Timeout)
		defer cancel()
		req = req.WithContext(ctx)
	}
	resp, err := g.roundTrip(c, req) //nolint:bodyclose // readEnvelope does
	if err != nil {
		return err
	}
	return readEnvelope(resp, data)
}

// A refusal is the error in a gateway's envelope.
type refusal struct {
	Code, Message, Approval string
	Failures                []Failure
	RetryAfter              int
	MayHaveHappened         bool
}

func (r *refusal) Error() string { return r.Message }

// readEnvelope closes the body. With nil for data, only a refusal is expected.
func readEnvelope(resp *http.Response, data any) error {
	defer func() { _ = resp.Body.Close() }()
	var envelope struct {
		OK    bool
		Data  json.RawMessage
		Error *refusal
	}
	err := json.NewDecoder(io.LimitReader(resp.Body, int64(defaultLimits().ResponseBytes))).Decode(&envelope)
	switch {
	case err == nil && envelope.Error != nil && envelope.Error.Code != "":
		return envelope.Error
	case err == nil && envelope.OK && data != nil:
		return json.Unmarshal(envelope.Data, data)
	case contextError(err) != nil:
		return err
	}
	return fmt.Errorf("HTTP %d from the gateway's address is not a gateway's answer", resp.StatusCode)
}
