package typescript

func (g *generator) emitQuery(s *source) { s.line("export {};") }
