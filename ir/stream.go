package ir

// A Stream says how to read a binding's response item by item.
type Stream struct {
	Kind   StreamKind `json:"kind"`
	Accept string     `json:"accept,omitempty"`
	// Only means that the operation has no other way to answer.
	Only     bool       `json:"only,omitempty"`
	When     Path       `json:"when,omitempty"` // the boolean input that turns streaming on
	Data     StreamData `json:"data,omitempty"`
	Sentinel string     `json:"sentinel,omitempty"` // data that ends the stream and is no item
	Item     *Schema    `json:"item"`

	// Unwrap is the member of an event's data that is the item, where the data is an envelope.
	Unwrap string `json:"unwrap,omitempty"`
	// ErrorEvent is the name of an event that fails a stream of whole events.
	ErrorEvent string `json:"errorEvent,omitempty"`
	// ErrorKey is the member by which an event's data reports a failure: with ErrorAlone, only if it has no other.
	ErrorKey   string `json:"errorKey,omitempty"`
	ErrorAlone bool   `json:"errorAlone,omitempty"`
}

// A StreamKind is how a stream's items are framed.
type StreamKind string

// The kinds of stream.
const (
	ServerSentEvents StreamKind = "sse"
	JSONLines        StreamKind = "jsonl"
)

// StreamData says what of an event is an item.
type StreamData string

// The things that an item can be.
const (
	JSONData  StreamData = ""          // the event's data, parsed
	TextData  StreamData = "text"      // the event's data
	TextEvent StreamData = "event"     // an object of event, id, retry and data
	JSONEvent StreamData = "jsonEvent" // the same, with its data parsed
)

func (c *checker) stream(b *Binding) {
	oneOf(c, "kind", b.Stream.Kind, ServerSentEvents, JSONLines)
	oneOf(c, "data", b.Stream.Data, JSONData, TextData, TextEvent, JSONEvent)
	c.require(b.Stream.Item != nil, "the stream's items have no schema")
	c.passes(b.checkInputPath(b.Stream.When))
}

func (w *tableWriter) stream(s *Stream) {
	if s == nil {
		return
	}
	w.key("stream").open('{')
	w.text("kind", string(s.Kind))
	w.text("accept", s.accept())
	w.texts("when", s.When)
	w.text("data", string(s.Data))
	w.text("sentinel", s.Sentinel)
	w.text("unwrap", s.Unwrap)
	w.text("errorEvent", s.ErrorEvent)
	w.text("errorKey", s.ErrorKey)
	w.flag("errorAlone", s.ErrorAlone)
	w.close('}')
}
