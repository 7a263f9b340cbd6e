package console

// Steps is [Console.Progress] for work that has many steps, each of which show names.
func (con *Console) Steps() (show func(step string), done func()) {
	terminal := con.ansiStderr()
	if terminal == nil {
		return func(string) {}, func() {}
	}
	const clearLine, longest = "\r\x1b[K", 70
	return func(step string) { Printf(terminal, "%s%.*s", clearLine, longest, escapeLine(step)) }, func() { Printf(terminal, clearLine) }
}
