package gateway

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/agent"
)

func TestAStepUploadsOnlyWhatWasApproved(t *testing.T) {
	folder, _ := filepath.EvalSymlinks(t.TempDir())
	write := func(text string) {
		if err := os.WriteFile(filepath.Join(folder, "a.txt"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sums := map[string]string{"a.txt": fmt.Sprintf("%x", sha256.Sum256([]byte("approved")))}
	for text, want := range map[string]error{"approved": nil, "swapped": agent.ErrUploadChanged} {
		write(text)
		fl := files{folder: folder, room: 100, isOwn: func(fs.FileInfo) bool { return false }, sums: sums}
		upload, err := fl.open([]byte(`{"file":"./a.txt"}`))
		if err != nil {
			t.Fatal(err)
		}
		err = fl.gather(false)
		write("too late")
		if sent, _ := io.ReadAll(upload.Body); !errors.Is(err, want) || string(sent) != text {
			t.Errorf("%s: %v, and %q to send", text, err, sent)
		}
		fl.close()
	}
}
