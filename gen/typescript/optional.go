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
	needs          []string                  // the modules of the runtime that only it imports
	adapter        func(*generator, *source) // if set, writes the module that has its name after an underscore
}

func optionalModules() []optionalModule {
	return []optionalModule{
		{name: "zod", peer: "zod", versions: "^4.1", emit: (*generator).emitZod, needs: []string{verdictModule}, adapter: (*generator).emitZodAdapter},
		{name: queryModule, peer: "@tanstack/react-query", versions: "^5.89", emit: (*generator).emitQuery, needs: []string{queryModule}},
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
