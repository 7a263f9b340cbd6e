package cli

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	library "github.com/tangram-gen/tangram-gen/examples/library/server"
	orders "github.com/tangram-gen/tangram-gen/examples/orders/server"
	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

func TestAMutationIsRefusedUntilAllowedAndConfirmed(t *testing.T) {
	url, requests := countingServer(t, orders.New())
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	call := []string{"call", ordersPackage(t), "Order.Create", "--backend", url, "--audit-path", audit}
	const input = `{"sku": "teapot", "quantity": 2}`
	for flags, want := range map[string]string{
		"":                             "policy_denied",
		"--confirm":                    "policy_denied",
		"--allow-mutation":             "confirmation_required",
		"--permit Order.Cancel":        "policy_denied",
		"--permit * --deny POST*rders": "policy_denied",
	} {
		if o := execute(t, input, append(call, strings.Fields(flags)...)...); o.status != 3 || o.Error.Code != want || !strings.Contains(o.Error.Message, " --") {
			t.Errorf("%q: exit %d, %s; want %s and a remedy", flags, o.status, o.stdout, want)
		}
	}
	if requests.Load() != 0 {
		t.Fatalf("refusals sent %d requests", requests.Load())
	}
	if o := execute(t, input, append(call, "--allow-mutation", "--confirm")...); !strings.Contains(o.stdout, `"status":"open"`) {
		t.Errorf("got %s", o.stdout)
	}
	if log, _ := os.ReadFile(audit); strings.Count(string(log), "\n") != 6 || strings.Contains(string(log), "teapot") {
		t.Errorf("the audit log is\n%s", log)
	}
}

func TestTheDefaultPolicyRefusesMutatingGETs(t *testing.T) {
	url, requests := countingServer(t, http.NotFoundHandler())
	for _, test := range [][3]string{
		{"slack.com.json", "auth_revoke", `{}`},
		{"amazonaws.com/ec2.json", "GET_TerminateInstances", `{"InstanceId": ["i-1"], "Action": "TerminateInstances", "Version": "2016-11-15"}`},
		{"kubernetes.io.json", "connectCoreV1GetNamespacedPodExec", `{"namespace": "a", "name": "b"}`},
	} {
		if o := execute(t, test[2], "call", testenv.Document(t, test[0]), test[1], "--backend", url); o.Error.Code != "policy_denied" || requests.Load() != 0 {
			t.Errorf("%s: %s", test[1], o.stdout)
		}
	}
}

func TestCallReadsItsInputHoweverItWasSaved(t *testing.T) {
	url, _ := countingServer(t, library.New())
	t.Setenv("TANGRAM_LIBRARY_TOKEN", library.Card)
	for input, books := range map[string]int{
		"": 2, `{"title": "Moby"}`: 1, "\ufeff{ // mine\r\n\"title\": \"Moby\",\r\n}": 1, "\xff\xfe{\x00}\x00": 2,
	} {
		o := execute(t, input, "call", libraryDocument(t), "listBooks", "--backend", url)
		if found, _ := o.Data["result"].([]any); len(found) != books {
			t.Errorf("%q: got %s", input, o.stdout)
		}
	}
}

func TestCallSaysWhatWentWrong(t *testing.T) {
	url, _ := countingServer(t, library.New())
	call := []string{"call", libraryDocument(t), "Borrow", "--backend", url, "--permit", "*"}
	if o := execute(t, `{"days": 99}`, call...); o.status != 3 || o.Error.Code != "invalid_input" || len(o.Error.Failures) != 2 {
		t.Errorf("got %s", o.stdout)
	}
	if o := execute(t, `{"id": "b1", "days": 1}`, call...); o.Error.Status != 401 || !strings.Contains(o.Error.Message, "show a library card") {
		t.Errorf("got %s", o.stdout)
	}
	if o := execute(t, `{"id": "b1", "days": 1}`, append(call, "--error-bodies", "hide")...); o.Error.Status != 401 || strings.Contains(o.stdout, "card") {
		t.Errorf("got %s", o.stdout)
	}
}

func TestCallTrustsAPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		_, _ = w.Write([]byte("\xff" + r.Header.Get("X-Team")))
	}))
	defer server.Close()
	call := []string{"call", libraryDocument(t), "List", "--backend", server.URL, "--header", "X-Team: a,b"}
	if o := execute(t, "", call...); o.Error.Code != "upstream_failed" {
		t.Errorf("without the authority: %s", o.stdout)
	}
	authority := tempFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	if o := mustExecute(t, append(call, "--ca-cert", authority)...); o.Data["result"] != "/2EsYg==" || o.Data["encoding"] != "base64" {
		t.Errorf("got %s", o.stdout)
	}
}
