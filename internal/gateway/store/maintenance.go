package store

import (
	"cmp"
	"context"
	"time"
)

// Retention says how long things are kept. Zero is for ever.
type Retention struct {
	Audit  time.Duration
	Events time.Duration // and longer, until they have been pushed
	Calls  time.Duration // answers under an idempotency key, approvals once they have expired, and plans that are not used
}

// Prune deletes what is older than r says, a little at a time, so that calls go on meanwhile. It then summarizes the audit log.
func (s *Store) Prune(ctx context.Context, r Retention) error {
	for more := r.Audit > 0; more && ctx.Err() == nil; {
		n, err := s.pruneAudit(ctx, now()-r.Audit.Microseconds())
		if err != nil {
			return err
		}
		more = n > 0
	}
	for _, old := range []struct {
		after time.Duration
		rows  string
	}{
		{time.Microsecond, "pushes WHERE NOT (" + livePush + ")"},
		{r.Events, `events WHERE (connection, number) IN (SELECT connection, number FROM events WHERE received_at < $1
			AND NOT EXISTS (SELECT 1 FROM pushes WHERE pushes.connection = events.connection AND pushed < events.number) LIMIT 500)`},
		{r.Calls, "keyed_calls WHERE scoped_key IN (SELECT scoped_key FROM keyed_calls WHERE created_at < $1 AND (sealed IS NOT NULL OR ends_by < $1) LIMIT 500)"},
		{r.Calls, "approvals WHERE id IN (SELECT id FROM approvals WHERE expires_at < $1 LIMIT 500)"},
		{time.Hour, "notices WHERE approval_id NOT IN (SELECT id FROM approvals WHERE expires_at >= $1)"},
		{time.Hour, "spent WHERE expires_at < $1"}, // later than its expiry, in case a replica's clock is behind
		{r.Calls, "plans WHERE id IN (SELECT id FROM plans WHERE used_at < $1 AND approval_id NOT IN (SELECT id FROM approvals) LIMIT 100)"},
		{r.Calls, "plan_steps WHERE plan_id IN (SELECT plan_id FROM plan_steps WHERE written_at < $1 AND plan_id NOT IN (SELECT id FROM plans) LIMIT 1)"},
		{time.Hour, "allowances WHERE expires_at < $1"},
		{32 * day, "spending WHERE changed_at < $1"}, // longer than any period
		{time.Hour, "replicas WHERE seen_at < $1"},
	} {
		for more := old.after > 0; more && ctx.Err() == nil; {
			n, err := s.exec(ctx, "DELETE FROM "+old.rows, now()-old.after.Microseconds())
			if err != nil {
				return err
			}
			more = n > 0
		}
	}
	return cmp.Or(ctx.Err(), s.storeBlocks(ctx))
}

// Reseal replaces each sealed value with what change makes of it, unless that is nil.
// Change is given the place for which the value is sealed.
func (s *Store) Reseal(ctx context.Context, change func(name string, sealed []byte) []byte) error {
	for table, column := range map[string]string{"oauth_tokens": "connection", "keyed_calls": "scoped_key", "sealed_commands": "place", "accounts": "place", "pushes": "place", "notice_secret": "place"} {
		names, err := all(ctx, s, scanValue[string], "SELECT "+column+" FROM "+table+" WHERE sealed IS NOT NULL")
		for i := 0; i < len(names) && err == nil; i++ {
			err = s.write(ctx, func(t *tx) error {
				var old []byte
				if t.get(&old, "SELECT sealed FROM "+table+" WHERE "+column+" = $1", names[i]) {
					if fresh := change(names[i], old); fresh != nil {
						t.exec("UPDATE "+table+" SET sealed = $1 WHERE "+column+" = $2 AND sealed = $3", fresh, names[i], old)
					}
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FirstKeys calls create if the store has never been used with keys, and records that it
// now has been. Of processes that come at once, one calls it, and the others wait for that.
func (s *Store) FirstKeys(ctx context.Context, create func() error) error {
	if made, err := one(ctx, s, scanValue[bool], "SELECT made FROM key_file"); made || err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		if t.exec("UPDATE key_file SET made = TRUE WHERE NOT made") == 0 {
			return nil
		}
		return create()
	})
}
