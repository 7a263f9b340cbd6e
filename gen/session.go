package gen

import (
	"slices"
	"sync"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
)

// A Session holds output folders against other runs while their files are made, so
// that each file can leave memory at once. It ends in one Write or Check, and Close.
type Session struct {
	folders folders
	stages  map[stageKey]*Stage
}

type stageKey struct {
	folder       *folder
	lock, target string
}

// BeginWrite waits for its turn at the folders of some outputs, which need have no files yet.
func BeginWrite(places ...Output) (*Session, error) { return begin(places, true) }

// BeginCheck is [BeginWrite] for a session that writes nothing.
func BeginCheck(places ...Output) (*Session, error) { return begin(places, false) }

func begin(places []Output, write bool) (*Session, error) {
	dirs := make([]string, len(places))
	for i, out := range places {
		if err := checkPlace(out); err != nil {
			return nil, err
		}
		dirs[i] = out.Dir
	}
	held, err := openFolders(dirs, write)
	if err != nil {
		return nil, err
	}
	s := &Session{folders: held, stages: map[stageKey]*Stage{}}
	for _, out := range places {
		stage, err := newStage(s.key(out), write)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.stages[s.key(out)] = stage
	}
	return s, nil
}

func (s *Session) key(out Output) stageKey {
	return stageKey{s.folders[out.Dir], out.lock(), out.Target}
}

// Stage returns the stage of an output, or nil if the session did not begin with it.
func (s *Session) Stage(out Output) *Stage { return s.stages[s.key(out)] }

// Put passes each of an output's files through [Stage.Put].
func (s *Session) Put(out Output) Output {
	out.Files = parallel.Map(out.Files, s.Stage(out).Put)
	return out
}

func (s *Session) putAll(outputs []Output) []Output {
	outputs = slices.Clone(outputs)
	for i, out := range outputs {
		outputs[i] = s.Put(out)
	}
	return outputs
}

// Close removes what was staged, and lets other runs in. Back ends that still run can stage no more.
func (s *Session) Close() {
	var closing sync.WaitGroup // removing a folder may wait for the disk
	for _, stage := range s.stages {
		closing.Go(stage.close)
	}
	closing.Wait()
	s.folders.close()
}
