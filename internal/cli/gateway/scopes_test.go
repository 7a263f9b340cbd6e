package gateway

import (
	"strings"
	"testing"
)

func TestAGrantKeepsItsScopes(t *testing.T) {
	s := newSite(t, "")
	add := func(flags ...string) outcome {
		return s.run(append([]string{"grant", "add", "agent", "--connection", "library"}, flags...)...)
	}
	rule := s.write("policy.yaml", "rules: [{actions: Books.Borrow, inputs: {days: {maximum: 7}}}]")
	s.contains(add("--pin", "idd=b1").Error.Message, `did you mean "id"`)
	s.contains(add("--pin", "id=b1").Data.Summary, `id is always "b1"`)
	s.contains(add("--pin", "id=b2").Error.Message, "grant revoke")
	add("--policy", rule)
	summary := add("--policy", rule, "--permit", "*").Data.Summary
	s.contains(summary, `id is always "b1"`)
	if strings.Count(summary, "days must be at most 7") != 1 || strings.Contains(summary, "Books.List") {
		t.Errorf("want the rule once, and no action that is outside:\n%s", summary)
	}
	s.contains(s.ok("grant", "list").text, `"pin":{"id":"b1"}`)

	s.ok("grant", "revoke", "agent")
	s.contains(add("--pin", "id=b2").Data.Summary, `id is always "b2"`)
	s.ok("grant", "revoke", "agent")
	needs := "actions: [{action: Books.Borrow, reason: To read.}]\nscopes: [{pin: {id: b3}}]"
	s.contains(add("--needs", s.write("needs.yaml", needs)).Data.Summary, `id is always "b3"`)
	s.contains(add("--needs", s.write("needs.yaml", strings.Replace(needs, "pin", "pins", 1))).Error.Message, `"pins"`)
}
