package wholefile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyWholeFilesStay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "draws.csv")
	const beyondAnyPID = 1 << 30
	live := fmt.Sprintf("%s.%d.partial", path, os.Getppid())
	kept := []string{path, live, path + ".mine.partial"}
	for _, name := range append(kept, fmt.Sprintf("%s.%d.partial", path, beyondAnyPID)) {
		if err := os.WriteFile(name, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []string{"old", "new"} {
		file, err := Create(path, 0o600)
		if err == nil {
			_, err = file.Write([]byte("new"))
		}
		if err == nil && want == "new" {
			err = file.Commit()
		}
		if err != nil {
			t.Fatal(err)
		}
		file.Discard()
		content, _ := os.ReadFile(path)
		if left, _ := filepath.Glob(path + "*"); string(content) != want || !slices.Equal(left, kept) {
			t.Errorf("the file holds %q, want %q; the folder has %v", content, want, left)
		}
	}
}
