package signin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Connection is a stored sign-in. Tangram's SDK knows the fields up to ExpiresAt, and a skill's runner reads and writes them all.
type Connection struct {
	ID           string `json:"id"`
	Token        string `json:"token"`
	CreatedAt    string `json:"createdAt"` // of the token
	Tenant       string `json:"tenant,omitempty"`
	RefreshToken string `json:"refreshToken,omitempty"`
	ExpiresAt    string `json:"expiresAt,omitempty"`

	Origins  string `json:"origins,omitempty"`  // where the token may go, with spaces between; by default the source's
	Declared string `json:"declared,omitempty"` // the source's own origins, where they are others
	BaseURL  string `json:"baseUrl,omitempty"`  // replaces the source's server

	TLS TLSFiles `json:"tls,omitzero"`

	Scheme string            `json:"scheme,omitempty"` // that Token fills, or "" for the API's one token
	Prefix string            `json:"prefix,omitempty"` // goes before it, where the scheme does not say that it is a bearer token
	Others map[string]string `json:"others,omitempty"` // the secrets that go with it, by scheme

	Flow    ir.FlowKind `json:"flow,omitempty"` // none for a key
	OAuth   *OAuth      `json:"oauth,omitempty"`
	Scope   string      `json:"scope,omitempty"` // what the provider says that it granted
	Account string      `json:"account,omitempty"`

	Settings map[string][]string `json:"settings,omitempty"` // the flags that would make it again, without secrets
}

// TLSFiles are the absolute paths of the certificates with which a sign-in reaches its provider and its API.
type TLSFiles struct {
	Authorities string `json:"ca-cert,omitempty"`
	Certificate string `json:"client-cert,omitempty"`
	Key         string `json:"client-key,omitempty"`
}

// Accept puts a new token in the place of c's.
func (c *Connection) Accept(t Token) {
	c.Token, c.RefreshToken, c.ExpiresAt = t.Access, t.Refresh, ""
	c.Scope, c.Account = cmp.Or(t.Scope, c.Scope), cmp.Or(c.Account, t.Account)
	if !t.Expiry.IsZero() {
		c.ExpiresAt = timestamp(t.Expiry)
	}
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }

// CheckOrigin fails unless the token was made for the origin of address.
func (c Connection) CheckOrigin(address string) error {
	if !hasOrigin(c.Origins, address) {
		return fmt.Errorf("the stored sign-in is for %s, and is not sent to %s", c.Origins, cmp.Or(Origin(address), "a relative URL"))
	}
	return nil
}

func hasOrigin(list, address string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(origin string) bool { return Origin(origin) == Origin(address) && origin != noOrigin })
}

// noOrigin binds a token to nowhere, since an empty list would leave it unbound.
const noOrigin = "none"

// Renews reports whether c can get another token without a person.
func (c Connection) Renews() bool { return c.RefreshToken != "" || c.Flow == ir.FlowClient }

// Expired reports whether the token's stated time has passed.
func (c Connection) Expired() bool { return c.expiresWithin(0) }

func (c Connection) expiresWithin(d time.Duration) bool {
	expiry, err := time.Parse(time.RFC3339, c.ExpiresAt)
	return err == nil && time.Until(expiry) <= d
}

// assumedLifetime is for a token whose provider states none. It is the shortest session that Salesforce allows.
const assumedLifetime = 15 * time.Minute

// isDue reports whether the token may expire within the window.
func (c Connection) isDue(window time.Duration) bool {
	if issued, err := time.Parse(time.RFC3339, c.CreatedAt); c.ExpiresAt == "" && err == nil {
		c.ExpiresAt, window = timestamp(issued.Add(assumedLifetime)), min(window, assumedLifetime*2/3)
	}
	return c.expiresWithin(window)
}

// margin is how long before its expiry a token is replaced: a minute, or half its life if that is less.
func (c Connection) margin() time.Duration {
	issued, unissued := time.Parse(time.RFC3339, c.CreatedAt)
	expiry, unstated := time.Parse(time.RFC3339, c.ExpiresAt)
	if unissued != nil || unstated != nil {
		return time.Minute
	}
	return max(0, min(time.Minute, expiry.Sub(issued)/2))
}
