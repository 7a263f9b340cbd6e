package typescript

import (
	"fmt"
	"slices"
	"strings"
)

// An optionalModule is written only on request, since it imports a library.
type optionalModule struct {
	name           string
	peer, versions string // the library
	emit           func(*generator, *source)
}

func optionalModules() []optionalModule {
	return []optionalModule{
		{"zod", "zod", "^4.1", (*generator).emitZod},
		{"query", "@tanstack/react-query", "^5", (*generator).emitQuery},
	}
}

// OptionalModules returns the names that [Options.With] takes.
func OptionalModules() (names []string) {
	for _, m := range optionalModules() {
		names = append(names, m.name)
	}
	return names
}

func checkOptional(names []string) error {
	for _, name := range names {
		if !slices.Contains(OptionalModules(), name) {
			return fmt.Errorf("a TypeScript client has no optional module %q; choose from %s", name, strings.Join(OptionalModules(), ", "))
		}
	}
	return nil
}

// wanted returns the optional modules that the client is to have.
func (o Options) wanted() []optionalModule {
	return slices.DeleteFunc(optionalModules(), func(m optionalModule) bool { return !slices.Contains(o.With, m.name) })
}
