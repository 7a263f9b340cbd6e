package secretref

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"
)

// defaultTTL is how long a command's secret is kept in memory, unless TANGRAM_SECRET_TTL says otherwise.
const defaultTTL = 5 * time.Minute

var commands cache

// A cache runs a command once, however many wait for it. It keeps no failure.
type cache struct {
	mu   sync.Mutex
	runs map[string]*result
}

// A result's fields are set, under the cache's lock, before done is closed.
type result struct {
	done    chan struct{}
	secret  string
	err     error
	expires time.Time // zero while the command runs
}

func (c *cache) get(ctx context.Context, command string) (string, error) {
	c.mu.Lock()
	r := c.runs[command]
	if r == nil || !r.expires.IsZero() && (r.err != nil || !time.Now().Before(r.expires)) {
		r = &result{done: make(chan struct{})}
		if c.runs == nil {
			c.runs = map[string]*result{}
		}
		c.runs[command] = r
		go c.fill(r, command) // it outlives a caller that gives up, since others may wait
	}
	c.mu.Unlock()
	select {
	case <-r.done:
		return r.secret, r.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (c *cache) fill(r *result, command string) {
	defer close(r.done)
	secret := ""
	ttl, err := TTL()
	if err == nil {
		secret, err = run(command, timeout)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r.secret, r.err, r.expires = secret, err, time.Now().Add(ttl)
}

// forget leaves a command that is running, whose secret is newer than any that was refused.
func (c *cache) forget(command string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.runs[command]; r != nil && !r.expires.IsZero() {
		delete(c.runs, command)
	}
}

// TTL returns how long a command's secret is kept.
func TTL() (time.Duration, error) {
	text := os.Getenv("TANGRAM_SECRET_TTL")
	if text == "" {
		return defaultTTL, nil
	}
	ttl, err := time.ParseDuration(text)
	if err != nil || ttl < 0 {
		return 0, errors.New("TANGRAM_SECRET_TTL must be a time such as 0, 90s or 15m")
	}
	return ttl, nil
}
