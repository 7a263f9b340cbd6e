package ir

// Retry is what a source says about trying a call again. What it leaves out is the runtime's default.
type Retry struct {
	Disabled  bool     `json:"disabled,omitempty"`
	Statuses  []string `json:"statuses,omitempty"` // such as "429" and "5XX"
	InitialMs int64    `json:"initialMs,omitempty"`
	MaxMs     int64    `json:"maxMs,omitempty"`
}

func (w *tableWriter) retry(b *Binding) {
	w.text("idempotencyHeader", b.IdempotencyHeader)
	if r := b.Retry; r != nil {
		w.key("retry").open('{')
		w.flag("disabled", r.Disabled)
		w.texts("statuses", r.Statuses)
		w.number("initialMs", r.InitialMs)
		w.number("maxMs", r.MaxMs)
		w.close('}')
	}
}
