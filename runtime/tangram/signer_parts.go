package tangram

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A schemeSigner is a part that a scheme's signing configures. It is asked about every request,
// since it may have something to add where the scheme has no secret.
type schemeSigner interface {
	// signerFor returns what signs the request, or nil. Secret is "" unless the scheme is among the chosen.
	signerFor(c *call, s *scheme, secret string, chosen []candidate) signer
	// secrets returns the pieces of a secret, and whatever else must stay out of errors.
	secrets(c *call, s *scheme, secret string) []string
}

// A listener is a signer that sees the headers of each response from the API's origin.
type listener interface {
	hear(from *url.URL, resp *http.Response)
}

// signingHead is what the signing of every part has.
type signingHead struct {
	Part     string
	Settings map[string]string // the variable of each
}

// readSigning decodes a scheme's signing. A damaged one names no part, which fails the call.
func readSigning[T any](s *scheme) (signing T) {
	if s.Signing != nil {
		_ = json.Unmarshal(s.Signing, &signing)
	}
	return signing
}

// setting returns what an option or the environment gives for one of the part's settings.
func (h signingHead) setting(c *call, name string) string {
	if value := strings.TrimSpace(c.settings[name]); value != "" {
		return value
	}
	return c.variable(h.Settings[name])
}

// variable returns "" unless the client reads the environment.
func (c *config) variable(name string) string {
	if c.secrets.fromEnv == nil {
		return ""
	}
	return strings.TrimSpace(getenv(name))
}

func schemeSignerOf(c *call, s *scheme) (schemeSigner, error) {
	return partOf[schemeSigner](c.operation, "signer/"+readSigning[signingHead](s).Part)
}

// addSchemeSigners adds to a request the signers that the API's schemes configure.
func addSchemeSigners(c *call, r *request, chosen []candidate) error {
	for i := range c.table.api.Schemes {
		s := &c.table.api.Schemes[i]
		if s.Signing == nil {
			continue
		}
		part, err := schemeSignerOf(c, s)
		if err != nil {
			return err
		}
		secret := ""
		if at := slices.IndexFunc(chosen, func(o candidate) bool { return o.scheme == s && !o.isHeader }); at >= 0 {
			secret = strings.TrimSpace(secretValue(c, s, chosen[at].secret))
		}
		if signer := part.signerFor(c, s, secret, chosen); signer != nil {
			r.signatures = append(r.signatures, signature{signer, secret})
		}
	}
	return nil
}

// signerSecrets returns what the part of a scheme knows to be secret.
func signerSecrets(c *call, s *scheme, secret string) []string {
	if s.Signing == nil {
		return nil
	}
	part, err := schemeSignerOf(c, s)
	if err != nil {
		return nil // nothing was sent
	}
	return part.secrets(c, s, strings.TrimSpace(secret))
}

// signRedirect signs the request that a redirect within the origin has led to.
func signRedirect(c *call, r *request, req *http.Request) error {
	next := *r
	next.url, next.header = req.URL, req.Header
	err := signRequest(c, &next)
	req.Host = req.URL.Host
	return err
}

func (r *request) tellListeners(from *url.URL, resp *http.Response) {
	for _, s := range r.signatures {
		if l, ok := s.signer.(listener); ok {
			l.hear(from, resp)
		}
	}
}
