package gateway

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/gateway/keyring"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// DefaultLinkTTL is how long a consent link waits to be opened.
const DefaultLinkTTL = 15 * time.Minute

// A link lets a subject connect an account, once. It is sealed into its URL, so
// that making one stores nothing, however often a caller asks. Only its use is recorded.
type link struct {
	ID           string    `json:"i"`
	Subject      string    `json:"s"`
	ConnectionID string    `json:"c"`
	Expires      time.Time `json:"e"`
	// ByOperator is false if a caller got it, and could pass it to someone else.
	ByOperator bool `json:"o,omitempty"`
}

const linkPlace = "consent link"

// Link returns the operator's consent link for a subject, at the gateway with the given public URL.
func Link(ring *keyring.Ring, publicURL string, c *store.Connection, subject string, expires time.Time) string {
	return link{rand.Text(), subject, c.ID, expires, true}.url(ring, publicURL)
}

func (l link) url(ring *keyring.Ring, publicURL string) string {
	return publicURL + "/connect/" + base64.RawURLEncoding.EncodeToString(ring.Seal(linkPlace, ir.Marshal(l)))
}

func openLink(ring *keyring.Ring, text string) (l link, ok bool) {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // what is not base64 does not open
	plain, err := ring.Unseal(linkPlace, sealed)
	ok = err == nil && json.Unmarshal(plain, &l) == nil && time.Now().Before(l.Expires)
	return l, ok
}

// checkAccount makes sure of the caller's own token before an approval or an idempotency key is used up.
func (c *call) checkAccount(ctx context.Context) error {
	if c.account == nil {
		return nil
	}
	err := c.account.Ready(ctx)
	switch failure, own := errtype.As[upstream.StoreError](err); {
	case errors.Is(err, upstream.ErrNotConnected):
		return c.connectionRequired()
	case own:
		return unavailable(failure.Cause)
	case err != nil:
		return c.refuse(tangram.CodeCredentialFailed, "the token of %s for %s was not refreshed: %v", c.who.Subject, c.upstream.Name, err)
	}
	return nil
}

// orConnectionRequired replaces the failure of a call during which the API stopped taking the caller's token.
func (c *call) orConnectionRequired(err error) error {
	if err == nil || !c.account.Lapsed() || agent.ErrorOf(err).MayHaveHappened {
		return err
	}
	return c.connectionRequired()
}

// connectionRequired has a link only where the gateway can tell who opens it.
func (c *call) connectionRequired() *agent.Error {
	subject, name := c.who.Subject, c.upstream.Name
	if c.g.browser == nil {
		return c.refuse(agent.CodeConnectionRequired, "%s has no working account connected to %s; the gateway's operator can make a link for that with `tangram-gateway connection link`", subject, name)
	}
	url := link{rand.Text(), subject, c.upstream.ID, time.Now().Add(DefaultLinkTTL).Truncate(time.Second), false}.url(c.who.ring, c.g.opts.PublicURL)
	e := c.refuse(agent.CodeConnectionRequired, "%s has no working account connected to %s; call again once they have opened this link in a browser: %s", subject, name, url)
	e.Link = url
	e.Consent = &agent.Consent{Connection: name, Await: func(ctx context.Context, wait time.Duration) (connected bool) {
		_ = c.g.poll(ctx, wait, func() (_ bool, err error) { // a failure of the store is as good as no
			connected, err = c.account.Reconnected(ctx)
			return connected, err
		})
		return connected
	}}
	return e
}
