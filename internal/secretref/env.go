package secretref

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// Suffix ends the variable that holds a reference in place of another's value. The names that
// we make of a source's words never have two underscores in a row, so no secret's variable is one.
const Suffix = "__FROM"

// Env is the store of the secrets whose references are in the environment. It is a tangram.SecretStore.
type Env struct{}

// referenceFor ignores a name that is not ours, since a project's configuration may name any variable.
func referenceFor(name string) string {
	if !strings.HasPrefix(name, "TANGRAM_") {
		return ""
	}
	return strings.TrimSpace(os.Getenv(name + Suffix))
}

// Has reports whether there is a reference for the variable.
func (Env) Has(name string) bool { return referenceFor(name) != "" }

// Read returns the secret that the variable's reference names.
func (Env) Read(ctx context.Context, name string) (string, error) {
	secret, err := Resolve(ctx, referenceFor(name))
	if err != nil {
		return "", fmt.Errorf("%s%s: %w", name, Suffix, err)
	}
	return secret, nil
}

// Forget is [Forget] for the variable's reference.
func (Env) Forget(name string) { Forget(referenceFor(name)) }

// Getenv returns a variable's value, or else what its reference names, or else "".
func Getenv(ctx context.Context, name string) (string, error) {
	if value := strings.TrimRight(os.Getenv(name), "\r\n"); value != "" || !(Env{}).Has(name) {
		return value, nil
	}
	return Env{}.Read(ctx, name)
}
