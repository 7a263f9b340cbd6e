package identity

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

// A Sealer encrypts a value so that it opens only for the same place. Replicas must share its keys.
type Sealer interface {
	Seal(place string, value []byte) ([]byte, error)
	Unseal(place string, sealed []byte) ([]byte, error)
}

// Cookies keep values in a browser, which can neither read nor alter them, so that any replica can serve its next request.
type Cookies struct {
	Sealer Sealer
	Prefix string // of their names, which tells apart the servers of one host
	Secure bool   // the server is reached over https
}

type cookieContent struct {
	Value   any
	Expires time.Time
}

// cookie is Lax so that it comes back with a provider's redirect. Over https, no other host can set it.
func (c Cookies) cookie(name string) *http.Cookie {
	cookie := &http.Cookie{Name: c.Prefix + "-" + name, Path: "/", HttpOnly: true, Secure: c.Secure, SameSite: http.SameSiteLaxMode}
	if c.Secure {
		cookie.Name = "__Host-" + cookie.Name
	}
	return cookie
}

// Set stores a value as JSON, for a time that the browser cannot lengthen.
func (c Cookies) Set(w http.ResponseWriter, name string, value any, lifetime time.Duration) error {
	const maxBytes = 4000 // a browser drops a larger cookie without a word
	cookie := c.cookie(name)
	text, err := json.Marshal(cookieContent{value, time.Now().Add(lifetime)})
	if err != nil {
		return err
	}
	sealed, err := c.Sealer.Seal("cookie "+cookie.Name, text)
	if err != nil {
		return err
	}
	cookie.Value, cookie.MaxAge = base64.RawURLEncoding.EncodeToString(sealed), int(lifetime/time.Second)
	if len(cookie.Name)+len(cookie.Value) > maxBytes {
		return errors.New("the sign-in has more to keep than fits in a cookie")
	}
	http.SetCookie(w, cookie)
	return nil
}

// Get reads a value into a pointer, and reports whether it is there, genuine and current.
func (c Cookies) Get(r *http.Request, name string, into any) bool {
	cookie, err := r.Cookie(c.cookie(name).Name)
	if err != nil {
		return false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // what is not base64 does not open
	text, err := c.Sealer.Unseal("cookie "+cookie.Name, sealed)
	content := cookieContent{Value: into}
	return err == nil && json.Unmarshal(text, &content) == nil && time.Now().Before(content.Expires)
}

// Delete asks the browser to forget a value.
func (c Cookies) Delete(w http.ResponseWriter, name string) {
	cookie := c.cookie(name)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
}
