package app

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// settingsEnvironment returns the variables that carry a package's settings and secrets to
// its backend. A value comes from the environment, else the file, else the declared default.
func settingsEnvironment(pkg *manifest.Package, file string) ([]string, error) {
	fromFile, err := readEnvFile(file)
	if err != nil {
		return nil, err
	}
	var env, missing []string
	add := func(jsonVariable string, fields []manifest.ConfigField) {
		values := map[string]string{}
		for _, field := range fields {
			variable := pkg.Graph.SchemeEnv(ir.Scheme{Name: field.Name})
			if value, found := valueOf(field, variable, fromFile); found {
				values[field.Name] = value
				env = append(env, variable+"="+value)
			} else if field.Required {
				missing = append(missing, variable)
			}
		}
		text, _ := json.Marshal(values) // strings always encode
		env = append(env, jsonVariable+"="+string(text))
	}
	add("TANGRAM_LOCAL_SETTINGS", pkg.Settings)
	add("TANGRAM_LOCAL_SECRETS", pkg.Secrets)
	if len(missing) > 0 {
		return nil, UnsupportedError{fmt.Errorf("the app needs settings or secrets: set %s, in the environment or in a file that --env-file names", strings.Join(missing, ", "))}
	}
	return env, nil
}

func valueOf(field manifest.ConfigField, variable string, fromFile map[string]string) (value string, found bool) {
	for _, value := range []string{os.Getenv(variable), fromFile[variable], fromFile[field.Name]} {
		if value != "" {
			return value, true
		}
	}
	if field.Default != nil {
		return *field.Default, true
	}
	return "", false
}

// readEnvFile reads lines of NAME=VALUE. A value may be in quotes, and nothing in it is expanded.
func readEnvFile(path string) (map[string]string, error) {
	values := map[string]string{}
	if path == "" {
		return values, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--env-file: %w", err)
	}
	text, findings := tree.Decode(path, data)
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		if !ok {
			return nil, fmt.Errorf("%s:%d: write a setting as NAME=VALUE, on one line", path, i+1)
		}
		value = strings.TrimSpace(value)
		if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1:last]
		}
		values[strings.TrimSpace(name)] = value
	}
	return values, findings.Err()
}
