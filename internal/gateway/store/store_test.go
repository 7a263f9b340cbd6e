package store

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
)

// The tests of internal/gateway use the rest of the store, on both databases.

func TestMigrations(t *testing.T) {
	storetest.Each(t, map[string]func(*testing.T, string){"run once, whole and in order": func(t *testing.T, location string) {
		var opening sync.WaitGroup
		for range 4 {
			opening.Go(func() {
				if s, err := Open(t.Context(), location); err != nil || s.Close() != nil {
					t.Errorf("opening beside others: %v", err)
				}
			})
		}
		opening.Wait()
		s, err := Open(t.Context(), location)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		next := append(slices.Clone(migrations), "UPDATE revision SET number = number + 10")
		if s.migrate(t.Context(), append(slices.Clone(next), "not SQL")) == nil {
			t.Error("a bad migration passed")
		}
		for range 2 {
			err := s.migrate(t.Context(), next)
			if revision, _ := s.Revision(t.Context()); err != nil || revision != 11 {
				t.Errorf("revision %d, %v", revision, err)
			}
		}
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "use a newer") {
			t.Errorf("opening a newer store: %v", err)
		}
	}})
}

func TestABadURLIsNotQuoted(t *testing.T) {
	if _, err := Open(t.Context(), "postgres://user:hunter2@[bad/db"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
