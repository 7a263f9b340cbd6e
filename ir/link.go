package ir

// An OperationLink is a source's word that values of one call are inputs of another: an
// OpenAPI Link Object. Package relation reads them.
type OperationLink struct {
	// Route is that of the other binding, which a selection may have left out.
	Route  string      `json:"route"`
	Values []LinkValue `json:"values"`
}

// A LinkValue gives one parameter or body field of a link's other binding.
type LinkValue struct {
	Name string   `json:"name"`         // an [Input.Wire]
	In   Location `json:"in,omitempty"` // empty if the source does not say
	// From is [FromResult], and Path leads into the result. Or else it is where the
	// linking call has the value, and Path starts with that input's Wire.
	From Location `json:"from"`
	Path Path     `json:"path,omitempty"`
}

// FromResult is the [LinkValue.From] of a value in the body of an answer.
const FromResult Location = "result"
