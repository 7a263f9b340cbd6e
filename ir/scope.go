package ir

// A Scope is what one policy says about arguments and results. A call must satisfy each of its
// scopes on its own, so no later one can loosen an earlier one. Its JSON is the same in call
// tables and in grants, and the runtimes enforce it.
type Scope struct {
	// Pin holds inputs that have one value. An action that does not take them all is denied.
	Pin map[string]Value `json:"pin,omitempty"`
	// Unpinned are patterns of the actions that need not take every pin of this scope.
	Unpinned []string    `json:"unpinned,omitempty"`
	Rules    []InputRule `json:"rules,omitempty"`
	// Hide holds the fields, or dotted paths of fields, that no result shows at any depth.
	Hide []string `json:"hide,omitempty"`
}

// IsZero reports whether s says nothing.
func (s Scope) IsZero() bool { return len(s.Pin)+len(s.Unpinned)+len(s.Rules)+len(s.Hide) == 0 }

// An InputRule limits the inputs of some actions. It never allows one.
type InputRule struct {
	Actions []string `json:"actions"` // patterns
	// Inputs holds a JSON Schema for each input, or dotted path into one, that must be present and pass.
	Inputs    map[string]Value `json:"inputs"`
	Otherwise Otherwise        `json:"otherwise,omitempty"`
}

// Otherwise is what becomes of a call that breaks a rule.
type Otherwise string

// The outcomes. The zero value denies too.
const (
	OtherwiseDeny    Otherwise = "deny"
	OtherwiseConfirm Otherwise = "confirm"
)
