package console

import "github.com/tangram-gen/tangram-gen/ir"

// A Message is one call of [Console.Report], or else of [Console.Say].
type Message struct {
	Findings ir.Findings
	All      bool
	Line     string
}

func (con *Console) transcribe(m Message) {
	if con.Transcript != nil {
		*con.Transcript = append(*con.Transcript, m)
	}
}

// Replay prints the messages of another run, in the form that this one's flags and terminal ask for.
func (con *Console) Replay(messages []Message) {
	for _, m := range messages {
		if m.Line != "" {
			con.Say("%s", m.Line)
		} else {
			con.Report(m.Findings, m.All)
		}
	}
}
