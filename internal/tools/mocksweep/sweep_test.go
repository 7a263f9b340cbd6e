package main

import (
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// The sample has JSON, forms, XML, uploads, operations that only a header or a body tells apart, and long-running work.
func TestEveryOperationOfASampleAnswersWell(t *testing.T) {
	for _, name := range []string{
		"amazonaws.com/workmail.json", "amazonaws.com/sqs.json", "azure.com/cognitiveservices-ContentModerator.json",
		"azure.com/redis.json", "va.gov/facilities.json", "pocketsmith.com.json",
	} {
		t.Run(name, func(t *testing.T) { sweepAll(t, name) })
	}
}

func TestEveryOperationOfLargeDocumentsAnswersWell(t *testing.T) {
	testenv.NeedAll(t)
	for _, name := range []string{"github", "stripe.com.json"} {
		t.Run(name, func(t *testing.T) { sweepAll(t, name) })
	}
}

func sweepAll(t *testing.T, name string) {
	s, err := newSweep(t.Context(), testenv.Document(t, name), false)
	if err != nil {
		t.Fatal(err)
	}
	if sum := s.mock(t.Context()); sum.operations == 0 || sum.passed < sum.operations {
		t.Errorf("%v\n%s", sum, strings.Join(sum.failures, "\n"))
	}
}
