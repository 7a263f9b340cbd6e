package signin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
)

// A session makes requests to a provider. It follows no redirect, which would
// carry secrets elsewhere, and keeps the last body, which may name the tenant.
type session struct {
	transport http.RoundTripper
	basic     *Client                // if set, it authenticates each request
	assert    func() (string, error) // likewise, with an assertion that is used once
	asserted  string                 // the last
	body      []byte
}

func (s *session) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Accept", "application/json")
	if s.basic != nil {
		req.SetBasicAuth(url.QueryEscape(s.basic.ID), url.QueryEscape(s.basic.Secret))
	}
	if s.assert != nil {
		if err := s.addAssertion(req); err != nil {
			return nil, err
		}
	}
	resp, err := s.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	s.body, err = io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(s.body))
	return resp, nil
}

// addAssertion adds to a request's form.
func (s *session) addAssertion(req *http.Request) error {
	form, err := io.ReadAll(req.Body)
	assertion, unsigned := s.assert()
	if err := errors.Join(err, req.Body.Close(), unsigned); err != nil {
		return err
	}
	proof := url.Values{"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"}, "client_assertion": {assertion}}
	form, s.asserted = append(form, "&"+proof.Encode()...), assertion
	req.Body, req.GetBody, req.ContentLength = io.NopCloser(bytes.NewReader(form)), nil, int64(len(form))
	return nil
}

func (s *session) client() *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: s, CheckRedirect: stay, Timeout: time.Minute}
}

func (s *session) context(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, s.client())
}

// get returns the body of a success. It presents token unless that is empty.
func (s *session) get(ctx context.Context, address, token string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return s.do(req)
}

func (s *session) do(req *http.Request) ([]byte, error) {
	resp, err := s.client().Do(req)
	if err != nil {
		return nil, err
	}
	_ = resp.Body.Close() // the session has read it
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answered %d", req.URL.Redacted(), resp.StatusCode)
	}
	return bytes.TrimPrefix(s.body, []byte("\ufeff")), nil
}
