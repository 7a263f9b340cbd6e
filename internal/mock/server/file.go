package server

import (
	"fmt"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
)

var anyText = &ir.Schema{Kind: ir.String}

// file returns an example as a body that is not JSON. Without one it makes up a little text, which is no valid image or archive.
func (s *Server) file(call *wire.Call, contentType string, example any) *wire.File {
	text := func(name string) any {
		return s.faker.Value(anyText, fake.Options{Key: call.Binding.ID + name, Name: name})
	}
	var body string
	switch mediaType := wire.MediaType(contentType); {
	case example != nil:
		body = fake.Text(example)
	case strings.Contains(mediaType, "json"):
		body = "{}\n"
	case ir.IsXML(mediaType):
		body = fmt.Sprintf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Response>%s</Response>\n", text("text"))
	case mediaType == "text/html":
		body = fmt.Sprintf("<!doctype html>\n<title>%s</title>\n<p>%s</p>\n", text("title"), text("text"))
	case mediaType == "text/csv":
		body = fmt.Sprintf("id,name\r\n%s,%s\r\n", text("id"), text("name"))
	default:
		body = fmt.Sprintln(text("text"))
	}
	fallback := "application/octet-stream"
	if strings.HasPrefix(contentType, "text/") {
		fallback = "text/plain"
	}
	return &wire.File{ContentType: concrete(contentType, fallback), Data: []byte(body)}
}
