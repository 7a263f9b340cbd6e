package tangram

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A Preview is what a call would send, with "[redacted]" for each credential.
type Preview struct {
	BindingID string            `json:"bindingId"`
	Effect    Effect            `json:"effect"`
	Decision  Decision          `json:"decision"`
	Method    string            `json:"method"`
	URL       string            `json:"url"`
	Header    map[string]string `json:"headers"`
	Body      string            `json:"body,omitempty"`  // unless it is a file or in parts
	File      string            `json:"file,omitempty"`  // the name of a file that is the whole body
	Parts     []FormPart        `json:"parts,omitempty"` // of a multipart body

	Pins   json.RawMessage `json:"pins,omitempty"`   // an object of those in force
	Rules  json.RawMessage `json:"rules,omitempty"`  // a list of the action's, each with "inputs" and "otherwise"
	Reason string          `json:"reason,omitempty"` // why they deny the call or ask for confirmation
}

// DryRun validates a call and returns the policy's decision with the request. It sends
// nothing, asks for no confirmation or token, reads no file and is not audited.
func (c *Client) DryRun(ctx context.Context, ref string, input json.RawMessage, opts ...Option) (*Preview, error) {
	call, err := c.beginUntyped(ref, input, opts)
	if err != nil {
		return nil, err
	}
	defer closeAll(&call.opened)
	return previewCall(ctx, call)
}

// WithDryRun makes a typed call do as [Client.DryRun] does. It fills p, and
// fails with CodeDryRun so that its empty result is not taken for an answer.
func WithDryRun(p *Preview) Option {
	return func(c *config) {
		c.dryRun = func(ctx context.Context, call *call) error {
			preview, err := previewCall(ctx, call)
			if err != nil {
				return err
			}
			if p != nil {
				*p = *preview
			}
			return call.entry.fail(CodeDryRun, "not sent: this is a dry run", "")
		}
	}
}

func previewCall(ctx context.Context, c *call) (*Preview, error) {
	if err := prepare(c); err != nil {
		return nil, err
	}
	if g, ok := c.transport.(*gateway); ok {
		return gatewayPreview(ctx, c, g)
	}
	return renderPreview(c)
}

func renderPreview(c *call) (*Preview, error) {
	c.masked = true
	r, err := render(c)
	if err != nil {
		return nil, err
	}
	decision, _, err := decide(c.operation, c.args)
	if err != nil {
		return nil, err
	}
	redactor := redactorOf(c)
	show := func(text string) string { return strings.ReplaceAll(redactor.Replace(text), mask, redacted) }
	p := &Preview{
		BindingID: c.entry.ID, Effect: c.entry.Effect, Decision: c.withBreach(decision),
		Method: r.method, URL: show(r.url.String()), Header: map[string]string{}, Body: show(string(r.data)),
	}
	for name := range r.header {
		p.Header[name] = show(r.header.Get(name))
		if c.header[name] != "" && isSecretHeader(name) {
			p.Header[name] = redacted
		}
	}
	if file, ok := r.body.(File); ok {
		p.File = file.Name
	}
	for _, part := range r.parts {
		part.Text = show(part.Text)
		p.Parts = append(p.Parts, part)
		p.Header["Content-Type"] = baseMediaType(p.Header["Content-Type"])
	}
	showScopes(c, p)
	return p, nil
}

// Curl returns the request as a command for a POSIX shell.
func (p *Preview) Curl() string {
	words := []string{"curl", "--globoff", "--request", p.Method}
	if p.Method == http.MethodHead {
		words = []string{"curl", "--globoff", "--head"}
	}
	words = append(words, "--url", p.URL)
	for _, name := range slices.Sorted(maps.Keys(p.Header)) {
		if value := p.Header[name]; value == "" {
			words = append(words, "--header", name+";") // "Name:" would remove it
		} else {
			words = append(words, "--header", name+": "+value)
		}
	}
	if p.File != "" {
		words = append(words, "--data-binary", "@./"+p.File)
	} else if p.Body != "" {
		words = append(words, "--data-raw", p.Body)
	}
	for _, part := range p.Parts {
		words = append(words, "--form", part.curl())
	}
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	return strings.Join(words, " ")
}

// curl quotes the content, in which curl would otherwise obey "@", "<" and ";".
func (p FormPart) curl() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	content := `"` + quote.Replace(p.Text) + `"`
	if p.File != "" && p.Text == "" {
		content = `@"./` + quote.Replace(p.File) + `"`
	} else if p.File != "" {
		content += `;filename="` + quote.Replace(p.File) + `"`
	}
	if p.ContentType != "" {
		content += ";type=" + baseMediaType(p.ContentType)
	}
	return strings.ReplaceAll(p.Name, "=", "%3D") + "=" + content
}

func shellQuote(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
