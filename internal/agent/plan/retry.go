package plan

import (
	"cmp"
	"context"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// throttled is the error of a step that the server refused for coming too soon, and whose claim has been given up.
type throttled struct {
	error
	wait time.Duration // 0 if the server did not say
}

func (t throttled) Unwrap() error { return t.error }

func orThrottled(err error, retry *ir.Retry) error {
	if answer, ok := errtype.As[*tangram.APIError](err); ok && (retry == nil || !retry.Disabled) {
		if wait, limited := answer.RateLimited(); limited {
			return throttled{err, wait}
		}
	}
	return err
}

// stepWithRetries begins a throttled step anew, as often as a client would. The runtime's own retries do not serve:
// they repeat a PUT whose outcome is unknown, hold the claim while they wait, and miss a change that is made meanwhile.
func (a *applying) stepWithRetries(ctx context.Context, s *step) error {
	const retries, firstWait, longestWait = 2, 500 * time.Millisecond, 30 * time.Second
	for retry := 0; ; retry++ {
		err := a.step(ctx, s)
		t, ok := errtype.As[throttled](err)
		if !ok || retry == retries || t.wait > longestWait {
			return err
		}
		select {
		case <-time.After(cmp.Or(t.wait, firstWait<<retry)):
		case <-ctx.Done():
			return err
		}
	}
}
