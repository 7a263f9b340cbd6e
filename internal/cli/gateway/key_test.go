package gateway

import (
	"os"
	"slices"
	"sync"
	"testing"
)

func TestAMissingKeyFileIsAnError(t *testing.T) {
	s := newSite(t, "")
	s.ok("grant", "add", "agent", "--connection", "library")
	s.contains(s.run("key", "create").Error.Message, "key rotate")
	must(0, os.Remove(s.path("keys")))
	for _, args := range [][]string{
		{"token", "agent"}, {"serve", "--listen", "127.0.0.1:0"}, {"exec", "agent", "--", "true"}, {"connection", "check"}, {"key", "list"}, {"key", "rotate"},
	} {
		s.contains(s.run(args...).text, s.path("keys")+" is missing", "--keys", "key create")
		if _, err := os.Stat(s.path("keys")); err == nil {
			t.Fatalf("%v made new keys", args)
		}
	}
	s.ok("grant", "revoke", "agent") // an operator can still shut a caller out
	s.ok("key", "create")
	s.ok("grant", "add", "agent", "--connection", "library")
	s.ok("token", "agent")
}

func (s *site) keyIDs() (ids []string) {
	for _, key := range s.ok("key", "list").Data.Keys {
		ids = append(ids, key.ID)
	}
	return ids
}

// together runs each command in a process of its own, all at once.
func (s *site) together(commands ...[]string) {
	var running sync.WaitGroup
	for _, args := range commands {
		running.Go(func() {
			if out, err := s.command(args...).CombinedOutput(); err != nil {
				s.Errorf("%v: %s", args, out)
			}
		})
	}
	running.Wait()
}

func TestKeyCommandsTakeTurns(t *testing.T) {
	s, rotate := newSite(t, ""), []string{"key", "rotate"}
	s.together(rotate, rotate, rotate) // one of them also makes the file
	for range 5 {
		before := s.keyIDs()
		if len(before) != 4 {
			t.Fatalf("the keys are %v, want four", before)
		}
		s.together([]string{"key", "retire", before[2]}, rotate, []string{"key", "retire", before[3]}, rotate)
		if after := s.keyIDs(); len(after) != 4 || !slices.Equal(after[2:], before[:2]) {
			t.Fatalf("two rotations and two retirements turned %v into %v", before, after)
		}
	}
}

func TestRetiringWaitsForEveryReplica(t *testing.T) {
	s := newSite(t, "")
	old := s.keyIDs()[0]
	s.serve("--listen", "127.0.0.1:0", "--keys", s.write("copy", string(must(os.ReadFile(s.path("keys"))))))
	s.ok("key", "rotate")
	s.contains(s.run("key", "retire", old).Error.Message, "copy the key file", must(os.Hostname()))
	must(0, os.Rename(s.write("next", string(must(os.ReadFile(s.path("keys"))))), s.path("copy")))
	s.ok("key", "retire", old)
}
