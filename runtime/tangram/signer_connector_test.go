package tangram_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/runtime/tangram"
	"github.com/tangram-gen/tangram-gen/runtime/tangram/tangramtest"
)

func TestAConnectorsSecretsAreNeverKept(t *testing.T) {
	table, err := os.ReadFile("../conformance/tables/payments.json")
	if err != nil {
		t.Fatal(err)
	}
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Echo", r.RequestURI+" "+r.Header.Get("Authorization"))
		http.Error(w, w.Header().Get("X-Echo"), http.StatusForbidden)
	}))
	defer echo.Close()
	var audit, trace bytes.Buffer
	recorder, path := tangramtest.NewRecorder(), filepath.Join(t.TempDir(), "recording.json")
	client := tangram.NewClient(tangram.NewTable(string(table)),
		tangram.WithBaseURL(echo.URL), tangram.WithTransport(recorder), tangram.WithErrorBodies(true), tangram.WithSetting("project", "p"),
		tangram.WithCredentialFunc("apiKey", func(context.Context) (string, error) { return "hush-key", nil }),
		tangram.WithCredential("reportKey", "hush two"),
		tangram.WithAudit(tangram.NewAuditLog(&audit).Record),
		tangram.WithTrace(func(_ context.Context, got tangram.Trace) { fmt.Fprintf(&trace, "%+v", got) }))

	_, callErr := client.Call(t.Context(), "Report.Get", []byte(`{"id":"r"}`))
	if err := recorder.Save(path); err != nil {
		t.Fatal(err)
	}
	recording, _ := os.ReadFile(path)
	for what, text := range map[string]string{"error": fmt.Sprint(callErr), "trace": trace.String(), "recording": string(recording), "audit": audit.String()} {
		echoed := what == "audit" && text != "" || strings.Contains(text, "/v2/[redacted]/reports") && strings.Contains(text, "Basic [redacted]")
		if !echoed || strings.Contains(text, "hush") || strings.Contains(text, "aHVzaC1rZXk") {
			t.Errorf("the %s is %s", what, text)
		}
	}
}
