package agent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A Call is a caller's request, not yet validated.
type Call struct {
	Target
	Input    json.RawMessage
	Fields   []string // keep only these fields of the result
	MaxItems int      // if positive, collect up to this many items of all pages or of a stream
	SaveAs   string   // write the response to a new file of this name
	Wait     bool     // wait for a long-running operation; only a person may, since no grant covers the polls
	Once     bool     // make one attempt, even of a call that is safe to repeat
	// Uploads, if not nil, has the SHA-256 in hex of each file that the call may send, by its name.
	Uploads map[string]string
	// Confirm asks the caller's user, as [tangram.Policy.Confirm] does. A backend
	// that must not take the caller's word leaves it unused.
	Confirm func(context.Context, tangram.Call) (bool, error)
}

// A Backend holds the credentials and the grants, for the caller that it finds in the context.
type Backend interface {
	// Catalog returns the APIs that the caller may know of.
	Catalog(ctx context.Context) (Catalog, error)
	// Send validates a call, applies its [Guard] and sends it. Its errors have a code and are shown to
	// the caller. If a later page fails, it returns the items so far beside the error.
	Send(ctx context.Context, call Call) (*tangram.Result, error)
}

// A Surface holds what differs between the protocols that take calls.
type Surface struct {
	Fields, MaxItems, SaveAs string // what the protocol calls these options of a [Call]
	// MaxBytes bounds the JSON of a [Result]. It is 0 for no limit, or at least [MinResultBytes].
	MaxBytes int
	// Remedy says in the protocol's words what to do about an error, or returns "".
	Remedy func(error) string
}

// Do makes a call with send, which is usually a [Backend]'s, selects the result's fields and cuts it to size.
// If a later page fails, the result has the items so far and [Result.StoppedBy].
func (s Surface) Do(ctx context.Context, call Call, send func(context.Context, Call) (*tangram.Result, error)) (*Result, error) {
	if err := s.Check(call); err != nil {
		return nil, err
	}
	answer, err := send(ctx, call)
	if err != nil && (answer == nil || call.MaxItems == 0) {
		return nil, s.Explain(err)
	}
	result := NewResult(answer)
	if err != nil {
		result.StoppedBy = s.Explain(err)
	}
	if len(call.Fields) > 0 && answer.Kind == tangram.KindJSON {
		result.selectFields(selection{call.Fields, call.Guard().rules.Items, call.MaxItems > 0})
	}
	if s.MaxBytes > 0 {
		result.cut(s)
	}
	return result, nil
}

// Check refuses options that do not suit the action or each other.
func (s Surface) Check(call Call) error {
	switch b := call.Binding; {
	case call.SaveAs != "" && call.MaxItems > 0:
		return Errorf(tangram.CodeInvalidArguments, "not sent: %s saves one response; leave it out, or leave out %s", s.SaveAs, s.MaxItems)
	case call.SaveAs != "" && len(call.Fields) > 0:
		return Errorf(tangram.CodeInvalidArguments, "not sent: %s saves a whole response; leave it out, or leave out %s", s.SaveAs, s.Fields)
	case call.MaxItems > 0 && b.Paging == nil && b.UnknownPaging == nil && b.Stream == nil && b.Method != http.MethodGet: // any GET may send a Link
		return Errorf(tangram.CodeInvalidArguments, "not sent: %s has neither pages nor a stream; leave out %s", call.Action.Ref(), s.MaxItems)
	}
	return nil
}

// Explain is [ErrorOf] with the surface's remedy.
func (s Surface) Explain(err error) *Error {
	e := ErrorOf(err)
	if remedy := s.Remedy(err); remedy != "" {
		e.Message += "; " + remedy
	}
	return e
}

// A Sender sends calls from this process. The client's policy decides them, and the guard hides what comes back.
type Sender struct {
	Client  *tangram.Client
	Options []tangram.Option
	Guard   Guard
	Files   *Folder          // needed for [Call.SaveAs]
	Request *tangram.Request // a person's raw request, which takes the place of the call's action and input
}

// Send is like [Backend.Send].
func (s Sender) Send(ctx context.Context, call Call) (result *tangram.Result, err error) {
	if call.Once {
		s.Options = append(slices.Clip(s.Options), tangram.WithRetries(0))
	}
	switch {
	case call.SaveAs != "":
		result, err = s.save(ctx, call)
	case call.MaxItems > 0:
		result, err = s.Client.Collect(ctx, call.Binding.ID, call.Input, call.MaxItems, s.Options...)
		s.Guard.HideItems(result)
	default:
		result, err = s.send(ctx, call, s.Options)
		s.Guard.HideResult(result)
	}
	s.Guard.HideError(err)
	return result, err
}

func (s Sender) send(ctx context.Context, call Call, opts []tangram.Option) (*tangram.Result, error) {
	if s.Request != nil {
		return s.Client.Do(ctx, *s.Request, opts...)
	}
	if call.Wait {
		return s.Client.CallAndWait(ctx, call.Binding.ID, call.Input, opts...)
	}
	return s.Client.Call(ctx, call.Binding.ID, call.Input, opts...)
}

// stream makes a call, and copies its response's body to the writer that open returns for the headers.
func (s Sender) stream(ctx context.Context, call Call, open func(http.Header) io.Writer) (*tangram.Result, error) {
	if s.Request == nil && !call.Wait {
		var body struct{ io.Writer }
		start := tangram.OnResponse(func(_ int, header http.Header) { body.Writer = open(header) })
		return s.Client.Download(ctx, call.Binding.ID, call.Input, &body, append(slices.Clip(s.Options), start)...)
	}
	var resp *tangram.Response
	result, err := s.send(ctx, call, append(slices.Clip(s.Options), tangram.WithRawResponse(&resp)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	_, err = io.Copy(open(resp.Header), resp.Body)
	return result, err
}

// CodeOutputFailed is the code of a result that could not be written.
const CodeOutputFailed = "output_failed"

// A savedFile is the result of a call whose response went to a file.
type savedFile struct {
	File        string `json:"file"`
	Bytes       int64  `json:"bytes"`
	ContentType string `json:"contentType"`
	Hidden      int    `json:"hidden,omitempty"` // how many secrets the file lacks
}

func (s Sender) save(ctx context.Context, call Call) (*tangram.Result, error) {
	var result *tangram.Result
	saved := savedFile{File: call.SaveAs}
	err := s.Files.save(call.SaveAs, func(file *os.File) (err error) {
		var filter *Filter
		result, err = s.stream(ctx, call, func(header http.Header) io.Writer {
			filter, saved.ContentType = s.Guard.Filter(file, header, false), header.Get("Content-Type")
			return filter
		})
		if err != nil {
			return err
		}
		if err := filter.Close(); err != nil {
			return err
		}
		saved.Hidden = filter.scanner.hidden
		saved.Bytes, err = file.Seek(0, io.SeekCurrent)
		return err
	})
	if tangram.CodeOf(err) == tangram.CodeInternalError {
		return nil, Errorf(CodeOutputFailed, "the call was made, but its response could not be saved: %v", err)
	} else if err != nil {
		return nil, err
	}
	return &tangram.Result{BindingID: result.BindingID, Kind: tangram.KindJSON, Body: ir.Marshal(saved), Written: saved.Bytes}, nil
}
