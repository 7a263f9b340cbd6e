package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/app/process"
	"github.com/tangram-gen/tangram-gen/internal/app/state"
	"github.com/tangram-gen/tangram-gen/ir"
)

// The libraries that Tangram offers a component. The large ones are installed only for one that names them.
var (
	baseLibraries     = []string{"esbuild@0.27.7", "react@18", "react-dom@18"}
	optionalLibraries = []string{"@ant-design/icons@5", "antd@5", "dayjs@1", "recharts@2"}
)

// bootstrap renders the entry's default export. An entry without one renders itself.
const bootstrap = `import * as entry from %s;
import { createElement } from "react";
import { createRoot } from "react-dom/client";
const Root = Reflect.get(entry, "default");
if (Root) createRoot(document.getElementById("root")).render(createElement(Root));
`

// A Bundle is a compiled component.
type Bundle struct{ script, style []byte }

// Entry returns the source file of g's root component, under manifests/ui, or "" if it has no sandboxed one.
func Entry(g *ir.Graph) string {
	var component struct{ Kind, Entry string }
	if json.Unmarshal([]byte(g.UI), &component) != nil || component.Kind != "sandboxed" {
		return ""
	}
	return component.Entry
}

// Compile bundles a component of the package at root.
func Compile(ctx context.Context, root, entry string, progress func(doing string) (done func())) (*Bundle, error) {
	dir := filepath.Join(root, "manifests", "ui")
	esbuild, modules, err := toolchain(ctx, dir, progress)
	if err != nil {
		return nil, err
	}
	out := filepath.Join(root, state.Preview, "ui-bundle")
	if err := os.RemoveAll(out); err != nil {
		return nil, err
	}
	defer os.RemoveAll(out)
	args := []string{
		"--bundle", "--minify", "--format=iife", "--jsx=automatic", "--log-level=error", "--color=false",
		"--tsconfig-raw={}", // not that of whatever project the package lies in
		"--outfile=" + filepath.Join(out, "bundle.js"),
	}
	for _, extension := range []string{"png", "jpg", "jpeg", "gif", "webp", "svg", "woff", "woff2"} {
		args = append(args, "--loader:."+extension+"=dataurl")
	}
	specifier, _ := json.Marshal("./" + entry) // a string always encodes
	cmd := exec.Command(esbuild, args...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, append(os.Environ(), "NODE_PATH="+modules), strings.NewReader(fmt.Sprintf(bootstrap, specifier))
	if _, err := process.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("the component in %s does not compile: %w", dir, err)
	}
	b := &Bundle{}
	b.style, _ = os.ReadFile(filepath.Join(out, "bundle.css")) // there may be none
	b.script, err = os.ReadFile(filepath.Join(out, "bundle.js"))
	return b, err
}

func toolchain(ctx context.Context, sources string, progress func(string) func()) (esbuild, modules string, err error) {
	esbuild, modules = os.Getenv("TANGRAM_ESBUILD_BIN"), os.Getenv("TANGRAM_COMPONENT_NODE_MODULES")
	if modules == "" {
		modules, err = install(ctx, librariesFor(sources), progress)
		if err != nil {
			return "", "", err
		}
	}
	if esbuild == "" {
		// The program itself, which starts sooner than its wrapper and needs no Node.
		pattern := "@esbuild/*/bin/esbuild"
		if runtime.GOOS == "windows" {
			pattern = "@esbuild/*/esbuild.exe"
		}
		native, _ := fs.Glob(os.DirFS(modules), pattern) // it is well formed
		esbuild = "esbuild"
		if len(native) > 0 {
			esbuild = filepath.Join(modules, native[0])
		}
	}
	esbuild, err = exec.LookPath(esbuild)
	if err != nil {
		return "", "", fmt.Errorf("set TANGRAM_ESBUILD_BIN to the esbuild program: %w", err)
	}
	esbuild, err = filepath.Abs(esbuild)
	if err != nil {
		return "", "", err
	}
	modules, err = filepath.Abs(modules)
	return esbuild, modules, err
}

func librariesFor(sources string) []string {
	var text []byte
	_ = filepath.WalkDir(sources, func(path string, _ fs.DirEntry, _ error) error { // esbuild reports what cannot be read
		content, _ := os.ReadFile(path)
		text = append(text, content...)
		return nil
	})
	return slices.Concat(baseLibraries, slices.DeleteFunc(slices.Clone(optionalLibraries), func(library string) bool {
		name := library[:strings.LastIndexByte(library, '@')]
		return !bytes.Contains(text, []byte(`"`+name)) && !bytes.Contains(text, []byte(`'`+name))
	}))
}

func install(ctx context.Context, libraries []string, progress func(string) func()) (modules string, err error) {
	dir, err := state.Cached(ctx, "ui", append([]string{runtime.GOOS, runtime.GOARCH}, libraries...), progress, func(dir string) error {
		npm, err := exec.LookPath("npm")
		if err != nil {
			return errors.New("the app's page needs npm once, to install React and esbuild: install Node.js, or run without the page by adding --no-ui")
		}
		defer progress("Installing the page's libraries")()
		if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private": true}`), 0o644); err != nil {
			return err
		}
		cmd := exec.Command(npm, append([]string{"install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"}, libraries...)...)
		cmd.Dir = dir
		if _, err := process.Run(ctx, cmd); err != nil {
			return fmt.Errorf("the page's libraries cannot be installed; check the network and Node.js, or add --no-ui: %w", err)
		}
		return nil
	})
	return filepath.Join(dir, "node_modules"), err
}
