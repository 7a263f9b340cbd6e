package ir

import "slices"

// A Webhook is a request that the API sends to its users.
type Webhook struct {
	Name        string `json:"name"`
	Summary     string `json:"summary,omitempty"`
	Description string `json:"description,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`
	// Payload is nil if the body is not JSON, or was left untyped for its size.
	Payload *Schema `json:"payload,omitempty"`
}

func (c *checker) webhook(i int) {
	w := c.g.Webhooks[i]
	first := slices.IndexFunc(c.g.Webhooks, func(other Webhook) bool { return other.Name == w.Name })
	if c.require(first == i, "the webhook %q is declared twice", w.Name) && w.Payload != nil {
		c.schema(w.Payload)
	}
}
