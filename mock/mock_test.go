package mock_test

import (
	"errors"
	"testing"

	library "github.com/tangram-gen/tangram-gen/examples/library/client"
	"github.com/tangram-gen/tangram-gen/mock"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const source = "../examples/library/openapi.yaml"

func TestAGeneratedClientCallsIt(t *testing.T) {
	api := mock.Start(t, source, mock.Options{})
	client := library.NewClient(tangram.WithBaseURL(api.URL), tangram.WithResponseCheck())
	if _, err := client.Call(t.Context(), "Books.List", nil); err != nil {
		t.Error(err)
	}
}

func TestFaultsReachAClient(t *testing.T) {
	api := mock.Start(t, source, mock.Options{Faults: "error=1"})
	_, err := library.NewClient(tangram.WithBaseURL(api.URL), tangram.WithRetries(0)).Call(t.Context(), "Books.List", nil)
	if failed := new(tangram.APIError); !errors.As(err, &failed) || failed.Status != 503 {
		t.Errorf("error = %v, want a 503", err)
	}
}
