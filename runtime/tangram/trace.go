package tangram

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// A Trace says how a call went. It holds no argument, result or credential, beyond what its errors quote.
type Trace struct {
	Binding
	Start    time.Time
	Duration time.Duration
	Stages   []Stage
	Err      error
}

// A Stage is one step of a call.
type Stage struct {
	Name     string // validate, policy, send, read or wait; or credentials, which is part of the send after it
	Attempt  int    // from 1; 0 before the first
	Status   int    // of the attempt's response, once there is one
	Start    time.Time
	Duration time.Duration
	Err      error
}

// WithTrace adds a function that receives the trace of each call, and of each page, when it ends.
func WithTrace(receive func(context.Context, Trace)) Option {
	return func(c *config) {
		if receive != nil {
			c.tracers = append(slices.Clip(c.tracers), receive)
		}
	}
}

// now reads the clock only for a call that is traced.
func (x *exchange) now() (t time.Time) {
	if len(x.tracers) > 0 {
		t = time.Now()
	}
	return t
}

// stage records a stage that has just ended with err, and returns err.
func (x *exchange) stage(name string, start time.Time, err error) error {
	if len(x.tracers) > 0 {
		x.stages = append(x.stages, Stage{name, x.last.number, x.last.status, start, time.Since(start), err})
	}
	return err
}

func (x *exchange) trace(ctx context.Context, start time.Time, err error) {
	for _, receive := range x.tracers {
		receive(ctx, Trace{x.entry.describe(), start, time.Since(start), slices.Clone(x.stages), err})
	}
}

// A Middleware stands around each HTTP request: every attempt, redirect and request for a token.
// It sees credentials, and may change the request, which is its own copy.
type Middleware func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error)

// WithMiddleware adds a middleware, inside those added before it.
func WithMiddleware(inner Middleware) Option {
	return func(c *config) {
		outer := c.middleware
		switch {
		case inner == nil:
		case outer == nil:
			c.middleware = inner
		default:
			c.middleware = func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
				return outer(req, func(req *http.Request) (*http.Response, error) { return inner(req, next) })
			}
		}
	}
}
