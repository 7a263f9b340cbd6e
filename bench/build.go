package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// The candidates that are built.
const (
	oapiCodegen = "oapi-codegen"
	ogen        = "ogen"
	netHTTP     = "net/http alone"
)

// oneCall has, for each generator, statements that make a call with its package api and print the result.
type oneCall map[string]string

func building() []benchmark {
	return []benchmark{
		coldBuild("build/autotask", autotask, oneCall{
			ours: `fmt.Println(api.NewClient().Tickets.QueryItem(ctx, api.TicketsQueryItemParams{ID: 1}))`,
			oapiCodegen: `c, _ := api.NewClientWithResponses("")
				fmt.Println(c.TicketsQueryItemWithResponse(ctx, 1, &api.TicketsQueryItemParams{}))`,
			ogen: `c, _ := api.NewClient("")
				fmt.Println(c.TicketsQueryItem(ctx, api.TicketsQueryItemParams{ID: 1}))`,
		}),
		coldBuild("build/github", github, oneCall{
			ours: `fmt.Println(api.NewClient().Issues.Get(ctx, api.IssuesGetParams{Owner: "o", Repo: "r", IssueNumber: 7}))`,
		}),
		coldBuild("build/graph", graph, oneCall{
			ours: `fmt.Println(api.NewClient().UsersUser.Get(ctx, api.UsersUserGetParams{UserID: "u"}))`,
		}),
	}
}

var smallCall = oneCall{
	ours:        `fmt.Println(api.NewClient().Books.List(ctx, api.BooksListParams{}))`,
	oapiCodegen: `c, _ := api.NewClientWithResponses(""); fmt.Println(c.ListBooksWithResponse(ctx, nil))`,
	ogen:        `c, _ := api.NewClient("", nil); fmt.Println(c.ListBooks(ctx, api.ListBooksParams{}))`,
}

// coldBuild compares us with each peer that has a call. The others cannot compile the document.
func coldBuild(name, document string, call oneCall) benchmark {
	var goals []goal
	for _, peer := range []string{oapiCodegen, ogen} {
		if call[peer] != "" {
			goals = append(goals, goal{seconds, ours, peer, .5}, goal{size, ours, peer, .5})
		}
	}
	return benchmark{name, func(w *workspace) (candidates []candidate) {
		for _, generator := range []string{ours, oapiCodegen, ogen} {
			statements := call[generator]
			if statements == "" {
				continue
			} else if w.smoke {
				statements = smallCall[generator]
			}
			dir := w.module(fmt.Sprintf(callingProgram, statements))
			w.run(dir, w.goGenerator(generator, w.document(document))...)
			candidates = append(candidates, w.builder(generator, dir))
		}
		return append(candidates, w.builder(netHTTP, w.module(plainProgram)))
	}, goals}
}

// goGenerator is the command that writes a client to the folder api.
func (w *workspace) goGenerator(name, source string) []string {
	return map[string][]string{
		ours:        {w.generator(), "generate", source, "--name", "api", "--go", "api"},
		oapiCodegen: {w.tool("peers/bin/oapi-codegen"), "-generate", "types,client", "-package", "api", "-o", "api/api.go", source},
		ogen:        {w.tool("peers/bin/ogen"), "-config", w.file("bench/peers/ogen.yaml"), "-package", "api", "-target", "api", source},
	}[name]
}

const callingProgram = `package main
import ("context"; "fmt"; "caller/api")
func main() { ctx := context.Background(); %s }`

// plainProgram is the floor: what any client links.
const plainProgram = `package main
import ("encoding/json"; "fmt"; "net/http"; "os")
func main() {
	var result struct{ ID int64 }
	if resp, err := http.Get(os.Args[1]); err == nil { fmt.Println(json.NewDecoder(resp.Body).Decode(&result), result) }
}`

// module makes a module for a program, with the peers' runtimes pinned. Tidying drops those that it does not import.
func (w *workspace) module(program string) string {
	dir := w.folder()
	w.write(filepath.Join(dir, "main.go"), program)
	w.write(filepath.Join(dir, "go.mod"), `module caller
go 1.26
require github.com/oapi-codegen/runtime v1.10.1
require github.com/ogen-go/ogen v1.25.0`)
	return dir
}

// builder returns a candidate for the build of a module, with an empty build cache and its dependencies downloaded.
func (w *workspace) builder(name, dir string) candidate {
	w.run(dir, "go", "mod", "tidy")
	return w.inNewFolder(name, func(work string) (cost, error) {
		program := filepath.Join(work, "program")
		cmd := w.command(dir, "go", "build", "-trimpath", "-o", program)
		if !w.smoke {
			cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(work, "cache"))
		}
		spent, err := timed(cmd)
		if err != nil {
			return cost{}, err
		}
		info, err := os.Stat(program)
		if err != nil {
			return cost{}, err
		}
		spent[size] = float64(info.Size())
		return spent, nil
	})
}
