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

// The calls on each document. A peer without one cannot compile that document.
var oneCallOn = map[string]oneCall{
	autotask: {
		ours: `fmt.Println(api.NewClient().Tickets.QueryItem(ctx, api.TicketsQueryItemParams{ID: 1}))`,
		oapiCodegen: `c, _ := api.NewClientWithResponses("")
			fmt.Println(c.TicketsQueryItemWithResponse(ctx, 1, &api.TicketsQueryItemParams{}))`,
		ogen: `c, _ := api.NewClient("")
			fmt.Println(c.TicketsQueryItem(ctx, api.TicketsQueryItemParams{ID: 1}))`,
	},
	gitea: {
		ours:        `fmt.Println(api.NewClient().Issue.Get(ctx, api.IssueGetParams{Owner: "o", Repo: "r", Index: 7}))`,
		oapiCodegen: `c, _ := api.NewClientWithResponses(""); fmt.Println(c.IssueGetIssueWithResponse(ctx, "o", "r", 7))`,
	},
	github: {ours: `fmt.Println(api.NewClient().Issues.Get(ctx, api.IssuesGetParams{Owner: "o", Repo: "r", IssueNumber: 7}))`},
	graph:  {ours: `fmt.Println(api.NewClient().UsersUser.Get(ctx, api.UsersUserGetParams{UserID: "u"}))`},
}

var smallCall = oneCall{
	ours:        `fmt.Println(api.NewClient().Books.List(ctx, api.BooksListParams{}))`,
	oapiCodegen: `c, _ := api.NewClientWithResponses(""); fmt.Println(c.ListBooksWithResponse(ctx, nil))`,
	ogen:        `c, _ := api.NewClient("", nil); fmt.Println(c.ListBooks(ctx, api.ListBooksParams{}))`,
}

func building() []benchmark {
	return []benchmark{
		coldBuild("build/autotask", autotask, goal{size, ours, "", 2e6}, goal{seconds, ours, oapiCodegen, .5}, goal{seconds, ours, ogen, .5}),
		coldBuild("build/gitea", gitea),
		coldBuild("build/github", github, goal{size, ours, "", 2e6}),
		coldBuild("build/graph", graph, goal{size, ours, "", 33e6 / 4}),
	}
}

// coldBuild builds a program that makes one call. Its size is what it adds to plainProgram.
func coldBuild(name, document string, goals ...goal) benchmark {
	return benchmark{name, func(w *workspace) (candidates []candidate) {
		plain := w.module(plainProgram)
		floor, err := w.builder(netHTTP, plain, 0, false).run()
		w.check(err)
		for _, generator := range []string{ours, oapiCodegen, ogen} {
			statements := oneCallOn[document][generator]
			if statements == "" {
				continue
			} else if w.smoke {
				statements = smallCall[generator]
			}
			dir := w.module(fmt.Sprintf(callingProgram, statements))
			w.run(dir, w.goGenerator(generator, w.document(document))...)
			candidates = append(candidates, w.builder(generator, dir, floor[size], !w.smoke))
		}
		return append(candidates, w.builder(netHTTP, plain, 0, !w.smoke))
	}, goals}
}

// goGenerator is the command that writes a client to the folder api.
func (w *workspace) goGenerator(name, source string) []string {
	return map[string][]string{
		ours:        {w.generator(), "generate", source, "--name", "api", "--go", "api"},
		oapiCodegen: {w.tool("peers/bin/oapi-codegen"), "-config", w.file("bench/peers/oapi-codegen.yaml"), source},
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

// builder returns a candidate for the build of a module whose dependencies are downloaded.
// Its size is counted from floor. A cold build has an empty build cache.
func (w *workspace) builder(name, dir string, floor float64, cold bool) candidate {
	w.run(dir, "go", "mod", "tidy")
	return w.inNewFolder(name, func(work string) (cost, error) {
		program := filepath.Join(work, "program")
		cmd := w.command(dir, "go", "build", "-trimpath", "-o", program)
		if cold {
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
		spent[size] = float64(info.Size()) - floor
		return spent, nil
	})
}
