package tangram

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// CodecMail writes readable fields as a mail message, and reads the text of one.
var CodecMail = newPart("codec/mail", mailCodec{})

type mailCodec struct{}

// encode replaces the body by one that holds the message, which is then sent as JSON.
func (mailCodec) encode(c *call, r *request) error {
	adapter := c.entry.Adaptation.Mail
	m := mail{call: c, fields: r.body}
	message := m.headers() + "MIME-Version: 1.0\r\n" + m.content()
	if len(m.failures) > 0 {
		return c.entry.invalid(m.failures...)
	}
	body := withValueAt(nil, adapter.Target, base64.URLEncoding.EncodeToString([]byte(message)))
	for _, each := range adapter.Copy {
		if value := valueAt(r.body, each.From); value != nil {
			body = withValueAt(body, each.To, value)
		}
	}
	r.body = body
	return nil
}

// A mail writes an RFC 5322 message. Nothing in it is random or dated, so a retry sends the same bytes.
type mail struct {
	call     *call
	fields   any
	failures []Failure
}

func (m *mail) require(ok bool, fault string, path ...any) {
	if !ok {
		m.failures = append(m.failures, Failure{m.call.entry.bodyPath(m.call.input, path...), "encoding", fault})
	}
}

func (m *mail) headers() (text string) {
	for _, header := range [][2]string{
		{"from", "From"}, {"to", "To"}, {"cc", "Cc"}, {"bcc", "Bcc"}, {"replyTo", "Reply-To"},
		{"subject", "Subject"}, {"inReplyTo", "In-Reply-To"}, {"references", "References"},
	} {
		field := header[0]
		values := slices.DeleteFunc(mapItems(memberOf(m.fields, field), plainText), func(s string) bool { return s == "" })
		value := strings.Join(values, " ")
		switch {
		case hasControl(value):
			m.require(false, controlFault, field)
		case field == "subject":
			value = encodeWords(value)
		case field == "inReplyTo" || field == "references":
			value = strings.Join(strings.FieldsFunc(value, func(c rune) bool { return c == ' ' }), "\r\n ")
		default:
			for i, address := range values {
				values[i] = mailbox(address)
			}
			m.require(!slices.Contains(values, ""), "must have one address in each item, as a@b.example or Name <a@b.example>", field)
			value = strings.Join(values, ",\r\n ")
		}
		if value != "" {
			text += header[1] + ": " + value + "\r\n"
		}
	}
	return text
}

// mailbox returns "" unless text is one address, perhaps after a name.
func mailbox(text string) string {
	name, address := "", strings.Trim(text, " ")
	if i := strings.LastIndexByte(address, '<'); i >= 0 && strings.HasSuffix(address, ">") {
		name, address = strings.Trim(address[:i], ` "`), address[i+1:len(address)-1]
	}
	local, domain, _ := strings.Cut(address, "@")
	switch {
	case local == "" || domain == "" || strings.ContainsAny(local+domain, ` "(),:;<>@[\]`):
		return ""
	case name == "":
		return address
	case isPlainWords(name):
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `" <` + address + ">"
	}
	return encodeWords(name) + " <" + address + ">"
}

func isPlainWords(text string) bool {
	return len(text) <= 900 && !strings.Contains(text, "=?") && !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' })
}

// encodeWords writes what is not plain as RFC 2047 words, each of whole characters within 39 bytes.
func encodeWords(text string) string {
	if isPlainWords(text) {
		return text
	}
	var words []string
	for text != "" {
		end := min(len(text), 39)
		for end > 36 && end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		words, text = append(words, "=?UTF-8?B?"+base64.StdEncoding.EncodeToString([]byte(text[:end]))+"?="), text[end:]
	}
	return strings.Join(words, "\r\n ")
}

func (m *mail) content() string {
	lines := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
	text := func(field, subtype string) string {
		return mailPart("text/"+subtype+"; charset=UTF-8", []byte(lines.Replace(stringOf(memberOf(m.fields, field)))))
	}
	parts := []string{text("text", "plain")}
	if stringOf(memberOf(m.fields, "html")) != "" {
		parts[0] = mailParts("alternative", parts[0], text("html", "html"))
	}
	attachments, _ := memberOf(m.fields, "attachments").([]any)
	for i, attachment := range attachments {
		parts = append(parts, m.attachment(attachment, i))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return mailParts("mixed", parts...)
}

func (m *mail) attachment(a any, i int) string {
	name, contentType := stringOf(memberOf(a, "filename")), cmp.Or(stringOf(memberOf(a, "contentType")), octetStream)
	data, ok := decodeBase64(stringOf(memberOf(a, "contentBase64")))
	m.require(!hasControl(name), controlFault, "attachments", i, "filename")
	m.require(isPlainWords(contentType), "must be a media type", "attachments", i, "contentType")
	m.require(ok, "must be base64", "attachments", i, "contentBase64")
	parameter := `filename="` + name + `"`
	if !isPlainWords(name) || strings.ContainsAny(name, `"\`) {
		parameter = "filename*=UTF-8''" + strictly.apply(name)
	}
	return "Content-Disposition: attachment; " + parameter + "\r\n" + mailPart(contentType, data)
}

// decodeBase64 reads either alphabet, padded or not, and skips line ends.
func decodeBase64(text string) ([]byte, bool) {
	text = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=\r\n"))
	data, err := base64.RawStdEncoding.DecodeString(text)
	return data, err == nil
}

func mailPart(contentType string, data []byte) string {
	part := []byte("Content-Type: " + contentType + "\r\nContent-Transfer-Encoding: base64\r\n\r\n")
	for line := range slices.Chunk(data, 57) {
		part = append(base64.StdEncoding.AppendEncode(part, line), "\r\n"...)
	}
	return string(part)
}

// mailParts needs no random boundary, since no line of a header or of base64 starts with "--".
func mailParts(subtype string, parts ...string) string {
	boundary := "=_" + subtype
	return "Content-Type: multipart/" + subtype + `; boundary="` + boundary + "\"\r\n\r\n--" + boundary + "\r\n" +
		strings.Join(parts, "--"+boundary+"\r\n") + "--" + boundary + "--\r\n"
}

// decode gives a message the text and the HTML of its payload, under "decoded".
func (mailCodec) decode(c *call, data []byte) ([]byte, bool) {
	message, err := parseJSON(data, c.limits.Depth)
	for _, kind := range [][2]string{{"text", "text/plain"}, {"html", "text/html"}} {
		if texts := mailTexts(memberOf(message, "payload"), kind[1]); texts != nil {
			message = withValueAt(message, []string{"decoded", kind[0]}, strings.Join(texts, "\n"))
		}
	}
	return appendJSON(nil, message), err == nil
}

func mailTexts(part any, mediaType string) (texts []string) {
	if stringOf(memberOf(part, "filename")) != "" {
		return nil
	}
	data, ok := decodeBase64(stringOf(valueAt(part, []string{"body", "data"})))
	if ok && len(data) > 0 && baseMediaType(stringOf(memberOf(part, "mimeType"))) == mediaType {
		if !utf8.Valid(data) {
			data = decodeWestern(data)
		}
		texts = append(texts, string(data))
	}
	children, _ := memberOf(part, "parts").([]any)
	for _, child := range children {
		texts = append(texts, mailTexts(child, mediaType)...)
	}
	return texts
}
