package console

import (
	"net/http"
	"sync/atomic"
)

// A browserKey is the second half of a loopback session. A browser sends a cookie to every port of its host, so also to
// an agent's own server, but keeps local storage for one port. Once the pages' script has stored the key there, no page
// holds it again, and a change needs it. A client that runs no script never takes it, and goes on with the cookie alone.
type browserKey struct {
	secret         string
	offered, taken atomic.Bool
}

// offer returns the key while a browser has yet to take it, and else "".
func (k *browserKey) offer() string {
	if k.offered.Load() && !k.taken.Load() {
		return k.secret
	}
	return ""
}

// isIn looks in the header that the script sends, and in the field that it adds to a form.
func (k *browserKey) isIn(r *request) bool {
	if given := r.Header.Get("Console-Key"); given != "" || r.isAPI() {
		return isSecret(given, k.secret)
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, maxBodyBytes)
	return r.ParseForm() == nil && isSecret(r.PostForm.Get("key"), k.secret)
}

// checkKey refuses a change that is asked for with only a copy of a browser's cookie.
func (c *Console) checkKey(r *request) error {
	if link, ok := c.auth.(*linkAuth); ok && link.key.taken.Load() && !link.key.isIn(r) {
		return forbidden("only the browser that opened the sign-in link can change anything, with JavaScript and its stored data; " +
			"start `tangram-gateway console` again for a new link")
	}
	return nil
}

// takeKey is how the script says that it has stored the key.
func (c *Console) takeKey(r *request) error {
	link, ok := c.auth.(*linkAuth)
	if !ok || !link.key.isIn(r) {
		return forbidden("this is not the key of your session")
	}
	link.key.taken.Store(true)
	r.w.WriteHeader(http.StatusNoContent)
	return nil
}
