// Package notify sends Standard Webhooks to the URLs that an operator has set.
// A URL may hold a secret, so no error quotes one, nor what its server answers.
package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/loopback"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
)

// timeout bounds an attempt.
const timeout = 10 * time.Second

// An Endpoint is where webhooks go. Its references are read for each attempt, so their secrets can be rotated.
type Endpoint struct {
	URL    string `json:"url"`    // or a reference to one
	Secret string `json:"secret"` // a reference
}

// CheckURL returns a URL as it is, or a reference to one in its normal form.
func CheckURL(given string) (string, error) {
	reference, err := secretref.Normalize(given)
	if !errors.Is(err, secretref.ErrForm) {
		return reference, err
	}
	_, err = parseURL(given)
	return given, err
}

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !loopback.OrHTTPS(u) {
		return nil, errors.New("the URL must be https, or http on loopback; it may also be in env:VAR, file:PATH or exec:COMMAND")
	}
	return u, nil
}

func (e Endpoint) hasOwnURL() bool {
	_, err := parseURL(e.URL)
	return err == nil
}

// References returns those that e reads.
func (e Endpoint) References() (references []string) {
	if e.Secret != "" {
		references = append(references, e.Secret)
	}
	if !e.hasOwnURL() {
		references = append(references, e.URL)
	}
	return references
}

// Shown returns as much of the URL as is no secret: its origin, or its reference without any arguments.
func (e Endpoint) Shown() string {
	if u, err := parseURL(e.URL); err == nil {
		return u.Scheme + "://" + u.Host
	} else if secretref.IsCommand(e.URL) {
		return "the URL that a command prints"
	}
	return e.URL
}

func (e Endpoint) address(ctx context.Context) (*url.URL, error) {
	if e.hasOwnURL() {
		return parseURL(e.URL)
	}
	text, err := secretref.Resolve(ctx, e.URL)
	if err != nil {
		return nil, fmt.Errorf("the URL cannot be read: %w", err)
	}
	return parseURL(text)
}

// A Target is an endpoint whose references have been read.
type Target struct {
	url  *url.URL
	keys [][]byte
}

// Open reads the endpoint's references.
func (e Endpoint) Open(ctx context.Context) (*Target, error) {
	secrets, err := secretref.Resolve(ctx, e.Secret)
	if err != nil {
		return nil, fmt.Errorf("the secret cannot be read: %w", err)
	}
	return e.openWith(ctx, secrets)
}

// openWith takes several secrets with spaces between, and signs with each, so that a receiver can change over.
func (e Endpoint) openWith(ctx context.Context, secrets string) (t *Target, err error) {
	t = &Target{}
	for secret := range strings.FieldsSeq(secrets) {
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
		if err != nil || len(key) == 0 {
			return nil, errSecret
		}
		t.keys = append(t.keys, key)
	}
	if len(t.keys) == 0 {
		return nil, errSecret
	}
	t.url, err = e.address(ctx)
	return t, err
}

var errSecret = errors.New("the secret must be base64, after an optional whsec_; `openssl rand -base64 32` makes one")

// transport follows no redirect, as a client would.
var transport = &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10}

// Post makes one attempt, which succeeds with a status of 2xx. Each attempt of a message has the same id.
func (t *Target) Post(ctx context.Context, id string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL cannot be requested")
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"tangram-gateway"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {t.sign(id+"."+timestamp+".", body)},
	}
	if user := t.url.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return errors.New(causeOf(err))
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // so that the connection can be used again
	_ = resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31)
	return &refusal{resp.StatusCode, time.Duration(seconds) * time.Second}
}

func (t *Target) sign(prefix string, body []byte) string {
	var signatures []string
	for _, key := range t.keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(prefix))
		mac.Write(body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}

// causeOf has words of its own, since an error may quote the host, or an answer that echoes the path.
func causeOf(err error) string {
	_, unknownHost := errtype.As[*net.DNSError](err)
	_, untrusted := errtype.As[*tls.CertificateVerificationError](err)
	failed, _ := errtype.As[*net.OpError](err)
	switch {
	case unknownHost:
		return "the receiver's host was not found"
	case untrusted:
		return "the receiver's certificate is not trusted"
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the receiver gave no answer in %v", timeout)
	case failed != nil && failed.Op == "dial":
		return "the receiver cannot be reached"
	}
	return "the connection to the receiver broke"
}

type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	if r.status/100 == 3 {
		return fmt.Sprintf("the receiver answered %d, and no redirect is followed", r.status)
	}
	return fmt.Sprintf("the receiver answered %d", r.status)
}

// Backoff returns how long to wait after a message has failed some times in a row, the last with err.
func Backoff(failures int, err error) time.Duration {
	const first, most, mostAsked = 500 * time.Millisecond, 5 * time.Minute, time.Hour
	wait := min(first<<min(max(failures-1, 0), 16), most)
	wait -= rand.N(wait / 4)
	if r, refused := errtype.As[*refusal](err); refused {
		return max(wait, min(r.retryAfter, mostAsked))
	}
	return wait
}
