package mcp

import (
	"encoding/json"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A success is a tool's structured content. It is an object because older clients take nothing else.
type success struct {
	Truncated   *truncation `json:"truncated,omitempty"` // first, where a reader cannot miss it
	More        bool        `json:"more,omitempty"`      // there may be items after these
	Total       int64       `json:"total,omitempty"`     // how many there are in all, if the API says so
	StoppedBy   *failure    `json:"stoppedBy,omitempty"` // what kept the rest of them from coming
	Location    string      `json:"location,omitempty"`  // of what an answer without a body points to
	Note        string      `json:"note,omitempty"`
	Encoding    string      `json:"encoding,omitempty"`
	ContentType string      `json:"contentType,omitempty"`
	Result      any         `json:"result"`
}

type truncation struct {
	LimitBytes int      `json:"limitBytes"`
	FullBytes  int      `json:"fullBytes"`
	Cuts       []string `json:"cuts"`
	Advice     string   `json:"advice"`
}

// LeastResultBytes is the smallest limit that leaves a result room beside the report of its cuts.
const LeastResultBytes = 2000

// shape keeps the fields that were asked for, within the server's size.
func (s *Server) shape(result *tangram.Result, fields selection, stoppedBy *failure) success {
	value := marshal(result)
	out := success{More: result.More, Total: result.Total}
	if stoppedBy != nil {
		out.StoppedBy = &failure{stoppedBy.Code, mcp.Shorten(stoppedBy.Message, 300), stoppedBy.Status, stoppedBy.MayHaveHappened}
	}
	if result.Kind == tangram.KindEmpty {
		out.Location = result.Header.Get("Location")
	}
	if result.Kind == tangram.KindBinary {
		out.Encoding, out.ContentType = "base64", mcp.Shorten(result.Header.Get("Content-Type"), 100)
	}
	if len(fields.paths) > 0 && result.Kind == tangram.KindJSON {
		value, out.Note = fields.apply(value)
	}
	out.Result = json.RawMessage("0")
	if len(marshal(out))-1+len(value) <= s.resultBytes {
		out.Result = value
		return out
	}
	out.Truncated = &truncation{LimitBytes: s.resultBytes, FullBytes: len(value),
		Advice: "The call succeeded. To see the rest of a read, ask for less: " + mcp.ResultFields + ", a filter or a smaller page. Do not repeat a write."}
	if result.Kind == tangram.KindBinary {
		out.Result, out.Truncated.Cuts = nil, []string{"$: left out, since part of a file is of no use; a server with a folder for files takes " + mcp.SaveAs}
		return out
	}
	var c cutter
	out.Result = c.cut(value, "$", s.resultBytes-len(marshal(out))-reportBytes)
	out.Truncated.Cuts = c.report()
	return out
}
