package gen

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// version gives outputs that differ from the other versions' in every way.
func version(dir string, n int) []Output {
	v := fmt.Sprint(n)
	swap := []string{"swap", "swap/in"}[n%2]
	return []Output{
		output(dir, "go", "same", "", "changed", v, "only"+v+"/deep/x", v, swap, v),
		output(dir, "mcp", "tools", v),
		output(filepath.Join(dir, "py"), "python", "changed", v, "only"+v, v),
	}
}

func startWith(t *testing.T, n int) string {
	dir := t.TempDir()
	put(t, dir, "mine", "mine")
	mustWrite(t, version(dir, n)...)
	return dir
}

func TestFailureAtAnyStepChangesNothing(t *testing.T) {
	dir := startWith(t, 1)
	put(t, dir, "changed", "edited")
	before := tree(t, dir)
	outputs := append(version(dir, 2), output(filepath.Join(dir, "new", "ts"), "typescript", "a", ""))
	outputs[0].Force = true
	for failAt := 1; ; failAt++ {
		steps := 0
		_, err := write(outputs, func() error {
			steps++
			if steps == failAt {
				return errors.New("disk full")
			}
			return nil
		})
		if steps < failAt {
			if err != nil || steps < 15 {
				t.Fatalf("the whole run took %d steps: %v", steps, err)
			}
			return
		}
		wantError(t, err, "disk full; nothing was changed")
		wantTree(t, dir, before)
	}
}

// snapshots returns a copy of dir as a kill before each step would leave it.
func snapshots(t *testing.T, dir string, n int) (copies []string) {
	_, err := write(version(dir, n), func() error {
		copies = append(copies, t.TempDir())
		return os.CopyFS(copies[len(copies)-1], os.DirFS(dir))
	})
	must(t, err)
	return copies
}

func TestKillAtAnyStepIsMadeWhole(t *testing.T) {
	for next := 1; next <= 3; next++ {
		want := tree(t, startWith(t, next))
		for _, dir := range snapshots(t, startWith(t, 1), 2) {
			for _, out := range version(dir, next) { // one at a time, so each must leave the others' journals
				mustWrite(t, out)
			}
			wantTree(t, dir, want)
		}
	}
}

func TestKilledTwice(t *testing.T) {
	want := tree(t, startWith(t, 4))
	first := snapshots(t, startWith(t, 1), 2)
	for _, dir := range snapshots(t, first[len(first)-4], 3) {
		mustWrite(t, version(dir, 4)...)
		wantTree(t, dir, want)
	}
}

func TestKilledProcess(t *testing.T) {
	const variable, files = "TANGRAM_GEN_TEST_WRITE_FOREVER", 60
	if dir := os.Getenv(variable); dir != "" {
		fmt.Println("started")
		for n := range 1000 {
			mustWrite(t, manyFiles(dir, files, n))
		}
		return
	}
	dir, clean := t.TempDir(), t.TempDir()
	mustWrite(t, manyFiles(clean, files, 0))
	for round := range 6 {
		child := exec.Command(os.Args[0], "-test.run=^TestKilledProcess$")
		child.Env = append(os.Environ(), variable+"="+dir)
		stdout, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		must(t, err)
		time.Sleep(time.Duration(round) * 11 * time.Millisecond)
		must(t, child.Process.Kill())
		wantError(t, child.Wait(), "killed")
		mustWrite(t, manyFiles(dir, files, 0))
		wantTree(t, dir, tree(t, clean))
	}
}

func TestRunsAtOnce(t *testing.T) {
	top := t.TempDir()
	dirs := []string{filepath.Join(top, "a"), filepath.Join(top, "b")}
	var runs sync.WaitGroup
	for n := range 8 {
		runs.Go(func() {
			own := output(dirs[0], fmt.Sprint("target", n), fmt.Sprint(n), "")
			if _, err := Write(manyFiles(dirs[n%2], 30, n), manyFiles(dirs[1-n%2], 30, n), own); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if r, err := Verify(top); err != nil || !r.Clean() || r.Unchanged != 30+30+8 {
		t.Errorf("Verify = %+v, %v", r, err)
	}
}
