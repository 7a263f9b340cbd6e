package tangram

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A WebhookScheme is a way of signing deliveries.
type WebhookScheme string

// The schemes.
const (
	StandardWebhooks WebhookScheme = "standard"
	GitHubWebhooks   WebhookScheme = "github"
	StripeWebhooks   WebhookScheme = "stripe"
)

// A Verifier checks that webhook deliveries come from who holds a secret.
type Verifier struct {
	Scheme    WebhookScheme
	Secrets   []string      // any one may match, so that a secret can be rotated
	Tolerance time.Duration // how far a timestamp may be from now; 5 minutes
	MaxBytes  int           // of a body; 32 MiB
	// Seen reports whether a delivery has come before. It is asked only about genuine ones.
	Seen func(ctx context.Context, id string) (bool, error)
	Now  func() time.Time // time.Now
}

// Read verifies a request and decodes its body into payload, which may be a *json.RawMessage.
func (v Verifier) Read(r *http.Request, payload any) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(v.maxBytes())+1))
	if err != nil {
		return &Error{Code: CodeInvalidInput, Message: "the delivery cannot be read: " + err.Error(), Err: err}
	}
	if _, err := v.Verify(r.Context(), r.Header, body); err != nil {
		return err
	}
	if form, ok := bytes.CutPrefix(body, []byte("payload=")); ok { // how GitHub sends it, unless told to send JSON
		text, _ := url.QueryUnescape(string(form)) // what cannot be read is not JSON either
		body = []byte(text)
	}
	if err := unmarshal(body, payload, defaultLimits().Depth); err != nil {
		return &Error{Code: CodeInvalidInput, Message: "the delivery is genuine, but is not the declared JSON: " + err.Error()}
	}
	return nil
}

func (v Verifier) maxBytes() int { return cmp.Or(v.MaxBytes, defaultLimits().RequestBytes) }

// Verify checks a delivery, whose body must be the very bytes that arrived, and returns its id.
// Its errors have CodeInvalidSignature or, if Seen says so, CodeDuplicateDelivery.
func (v Verifier) Verify(ctx context.Context, header http.Header, body []byte) (id string, err error) {
	if len(body) > v.maxBytes() {
		return "", &Error{Code: CodeInvalidInput, Message: fmt.Sprintf("the delivery is over the limit of %d bytes", v.maxBytes())}
	}
	d, err := v.Scheme.read(header)
	if err != nil {
		return "", err
	}
	if err := v.authenticate(d, body); err != nil {
		return "", err
	}
	id = d.id
	if v.Scheme == StripeWebhooks {
		id = stringOf(parseAt(body, []string{"id"}))
	}
	if id == "" || v.Scheme == GitHubWebhooks { // it may send one body twice, and its own id is not signed
		id = strings.TrimPrefix(fmt.Sprintf("%s:%x", id, sha256.Sum256(body)), ":")
	}
	if v.Seen == nil {
		return id, nil
	}
	if seen, err := v.Seen(ctx, id); err != nil || !seen {
		return id, err
	}
	return id, &Error{Code: CodeDuplicateDelivery, Message: "the delivery has come before"}
}

// A delivery is what the headers claim.
type delivery struct {
	id, timestamp string
	prefix        string // what is signed before the body
	signatures    []string
}

func (s WebhookScheme) read(header http.Header) (d delivery, err error) {
	switch s {
	case StandardWebhooks:
		get := func(name string) string { return cmp.Or(header.Get("Webhook-"+name), header.Get("Svix-"+name)) }
		d = delivery{id: get("Id"), timestamp: get("Timestamp"), signatures: labelled(get("Signature"), " ", "v1,")}
		d.prefix = d.id + "." + d.timestamp + "."
	case GitHubWebhooks:
		d = delivery{id: header.Get("X-Github-Delivery"), signatures: labelled(header.Get("X-Hub-Signature-256"), ",", "sha256=")}
	case StripeWebhooks:
		text := header.Get("Stripe-Signature")
		d = delivery{timestamp: cmp.Or(labelled(text, ",", "t=")...), signatures: labelled(text, ",", "v1=")}
		d.prefix = d.timestamp + "."
	default:
		err = badArgument("the webhook scheme %q is not standard, github or stripe", s)
	}
	return d, err
}

// labelled returns what follows label in each field that starts with it.
func labelled(text, separator, label string) (values []string) {
	for field := range strings.SplitSeq(text, separator) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(field), label); ok {
			values = append(values, value)
		}
	}
	return values
}

func (v Verifier) authenticate(d delivery, body []byte) error {
	if len(v.Secrets) == 0 || slices.Contains(v.Secrets, "") {
		return badArgument("a webhook secret is missing or empty, and anyone could sign with that")
	}
	genuine := false
	for _, secret := range v.Secrets {
		want, err := v.Scheme.sign(secret, d.prefix, body)
		if err != nil {
			return err
		}
		for _, signature := range d.signatures {
			genuine = hmac.Equal([]byte(signature), []byte(want)) || genuine
		}
	}
	switch {
	case len(d.signatures) == 0:
		return &Error{Code: CodeInvalidSignature, Message: fmt.Sprintf("the delivery has no signature of the scheme %q", v.Scheme)}
	case !genuine:
		return &Error{Code: CodeInvalidSignature, Message: "the signature does not match", Remedy: "check the secret, and that the body is unchanged"}
	case v.Scheme != GitHubWebhooks && !v.isRecent(d.timestamp):
		return &Error{Code: CodeInvalidSignature, Message: "the delivery's timestamp is too far from now", Remedy: "check this machine's clock"}
	}
	return nil
}

func (s WebhookScheme) sign(secret, prefix string, body []byte) (string, error) {
	key, encode := []byte(secret), hex.EncodeToString
	if s == StandardWebhooks {
		var err error
		key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "=\r\n"))
		encode = base64.StdEncoding.EncodeToString
		if err != nil || len(key) == 0 {
			return "", badArgument(`a Standard Webhooks secret must be base64, after an optional "whsec_"`)
		}
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return encode(mac.Sum(nil)), nil
}

func (v Verifier) isRecent(timestamp string) bool {
	now := time.Now
	if v.Now != nil {
		now = v.Now
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	return err == nil && now().Sub(time.Unix(seconds, 0)).Abs() <= cmp.Or(v.Tolerance, 5*time.Minute)
}
