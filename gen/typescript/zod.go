package typescript

func (g *generator) emitZod(s *source) { s.line("export {};") }
