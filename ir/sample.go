package ir

// Samples are what a source says of a response that only a mock needs. A loader keeps
// them on request. No graph file has them, so they cost clients and stored graphs nothing.
type Samples struct {
	MediaTypes []string // all that the response may come in, the preferred one first
	Examples   []Sample // in that order, and then in the source's; they need not fit the schema
	Headers    []SampleHeader
}

// A Sample is one example of a response's body.
type Sample struct {
	Name        string // empty if the source gives it none
	ContentType string
	Value       Value
}

// A SampleHeader is a header that a response declares.
type SampleHeader struct {
	Name     string
	Required bool
	Schema   *Schema // a scalar, with the header's example if it has one
}
