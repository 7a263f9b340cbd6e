package agent

import (
	"context"
	"time"
)

// CodeConnectionRequired is a gateway's refusal of a caller who has yet to connect an account of their own.
const CodeConnectionRequired = "connection_required"

// A Consent is what a person gives by opening the link of an [Error].
type Consent struct {
	Connection string
	// Await reports whether it has been given, and waits so long for that.
	Await func(ctx context.Context, wait time.Duration) bool
}
