package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// An Answer is that of MCP's run_script.
type Answer struct {
	Text   string `json:"-"`
	Result json.RawMessage
	Error  struct{ Code, Message, Approval string }
	Plan   struct {
		ID, Undo              string
		Done, Sent, StoppedAt int
	}
}

// ParseAnswer leaves out what text does not have.
func ParseAnswer(text string) Answer {
	a := Answer{Text: text}
	_ = json.Unmarshal([]byte(text), &a)
	return a
}

// RunScript calls run_script at a gateway, in one request.
func RunScript(gateway, token, arguments string) (Answer, error) {
	const version = "2026-07-28"
	req, err := http.NewRequest(http.MethodPost, gateway+"/mcp?mode=code", strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run_script","arguments":`+arguments+
			`,"_meta":{"io.modelcontextprotocol/protocolVersion":"`+version+`","io.modelcontextprotocol/clientCapabilities":{}}}}`))
	if err != nil {
		return Answer{}, err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {version}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"run_script"},
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(resp.Body) // a part is no result
	var message struct {
		Result struct{ Content []struct{ Text string } }
	}
	_, event, _ := strings.Cut(string(body), "{")
	if json.Unmarshal([]byte("{"+event), &message) != nil || len(message.Result.Content) == 0 {
		return Answer{}, fmt.Errorf("no result in %s: %s", resp.Status, body)
	}
	return ParseAnswer(message.Result.Content[0].Text), nil
}
