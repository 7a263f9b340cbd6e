package tangram

type retrySpec struct {
	Disabled  bool     `json:"disabled"`
	Statuses  []string `json:"statuses"`
	InitialMs int      `json:"initialMs"`
	MaxMs     int      `json:"maxMs"`
}
