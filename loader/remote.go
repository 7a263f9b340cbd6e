package loader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/atomicfile"
	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/internal/loopback"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// PinMark stands between a URL and the SHA-256 of its content.
const PinMark = "#sha256="

// IsURL reports whether a source is to be fetched.
func IsURL(path string) bool {
	scheme, _, ok := strings.Cut(path, "://")
	return ok && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

// IsLive reports whether a source is an http URL on this machine with no pin. That is
// a development server's document, which is read again by every run and never cached.
func IsLive(path string) bool { return isLocalHTTP(path) && !strings.Contains(path, PinMark) }

func isLocalHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "http" && loopback.Is(u.Hostname())
}

// Download returns what an https URL, or an http URL on this machine, serves now.
// It checks no pin and caches nothing. Its errors leave out the URL, which may hold a credential.
func Download(ctx context.Context, address string) ([]byte, error) { return get(ctx, address, nil) }

// withoutSecrets drops the parts of a URL that may hold a credential.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "<url>"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// openLive reads the document of a development server.
func (s *Source) openLive(ctx context.Context, path string, opts Options) {
	readlog.Unrepeatable() // a pinned source, in contrast, is read from its copy
	data, err := get(ctx, path, opts.HTTPClient)
	s.reportFetch(path, opts, err)
	s.openFile(ctx, path, data, opts)
}

func (s *Source) reportFetch(path string, opts Options, err error) {
	if err != nil {
		s.Findings.Add(ir.Error, cmp.Or(opts.Places[Setting{"source", path}], ir.Position{File: displayName(path)}), "source.fetch", "%v", err)
	}
}

// localCopy returns the file that holds a source: for a pinned URL, its copy in the cache.
func (s *Source) localCopy(ctx context.Context, path string, opts Options) string {
	if !IsURL(path) || IsLive(path) {
		return path
	}
	local, err := cached(ctx, path, opts.HTTPClient)
	s.reportFetch(path, opts, err)
	return local
}

func cached(ctx context.Context, pinned string, client *http.Client) (string, error) {
	address, pin, _ := strings.Cut(pinned, PinMark)
	pin = strings.TrimPrefix(strings.ToLower(pin), "sha256:")
	if pin != "" && (len(pin) != 2*sha256.Size || strings.Trim(pin, "0123456789abcdef") != "") {
		return "", fmt.Errorf("the pin %q is not 64 hexadecimal digits; leave it out to be told the right one", pin)
	}
	path, err := cachePath(pin)
	if err != nil {
		return "", fmt.Errorf("the source cannot be cached: %w", err)
	}
	if pin != "" {
		if data, findings := tree.ReadFile(path); findings == nil && hashOf(data) == pin {
			return path, nil
		}
	}
	sum, err := fillCache(ctx, address, client, pin)
	if err == nil && pin == "" {
		err = fmt.Errorf("a URL must be pinned, so that every run reads the same bytes; if you trust what it serves now, end it with %s%s", PinMark, sum)
	}
	return path, err
}

// Pin returns a URL with the hash of what it serves now. Anything else, and a
// URL that is live or pinned already, it returns as it is.
func Pin(ctx context.Context, path string, opts Options) (string, error) {
	if !IsURL(path) || IsLive(path) || strings.Contains(path, PinMark) {
		return path, nil
	}
	sum, err := fillCache(ctx, path, opts.HTTPClient, "")
	return path + PinMark + sum, err
}

// fillCache puts a URL's content in the cache, unless it has another hash than the pin.
func fillCache(ctx context.Context, address string, client *http.Client, pin string) (sum string, err error) {
	data, err := get(ctx, address, client)
	if err != nil {
		return "", err
	}
	sum = hashOf(data)
	if pin != "" && sum != pin {
		return "", fmt.Errorf("the source no longer matches its pin; if you trust what it serves now, change the pin to %s", sum)
	}
	path, err := cachePath(sum)
	if err == nil {
		err = atomicfile.Write(path, data, 0o600) // another run may be reading it
	}
	if err != nil {
		return "", fmt.Errorf("the source cannot be cached: %v; set TANGRAM_HOME to a folder that you can write to", err)
	}
	return sum, nil
}

// get fetches a source over https, or over http from this machine. No redirect changes which.
func get(ctx context.Context, address string, client *http.Client) ([]byte, error) {
	allowed, where, remedy := isHTTPS, "https", "check the address and the network, or download it and name the file"
	if isLocalHTTP(address) {
		allowed, where, remedy = isLocalHTTP, "this machine", "check the address, and that the server is running"
	} else if !isHTTPS(address) {
		return nil, errors.New("a source on another machine is fetched only over https; use its https address, or download it and name the file")
	}
	confined := *cmp.Or(client, http.DefaultClient)
	confined.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if !allowed(next.URL.String()) || len(earlier) > 5 {
			return fmt.Errorf("it redirects away from %s, or too often", where)
		}
		return nil
	}
	data, err := fetch(ctx, &confined, address, 5*time.Minute)
	if err != nil {
		return nil, fmt.Errorf("the source cannot be fetched: %v; %s", err, remedy)
	}
	return data, nil
}

func isHTTPS(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https:") }

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func cachePath(sum string) (string, error) { return home.Path("cache", "sources", sum) }

func fetch(ctx context.Context, client *http.Client, address string, limit time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it is not a valid URL")
	}
	response, err := cmp.Or(client, http.DefaultClient).Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the URL, which may hold a credential
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, findings := tree.Read(withoutSecrets(address), response.Body)
	return data, findings.Err()
}
