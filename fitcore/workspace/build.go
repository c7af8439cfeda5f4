package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
)

// build names the code that is running. [fitcore.Version] does not, since every build
// by `go run` or of uncommitted work has the same.
var build = sync.OnceValue(func() string {
	path, err := os.Executable()
	if err != nil {
		return rand.Text() // which matches no stored result
	}
	return buildOf(path)
})

// buildOf digests the size and the first 32 kB of an executable. The Go linker
// puts the build ID, a hash of the whole, in that part in every format.
func buildOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return rand.Text()
	}
	defer file.Close()
	info, err := file.Stat()
	digest := sha256.New()
	if err == nil {
		_, err = io.CopyN(digest, file, 32<<10)
	}
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprintf("%s-%d-%x", fitcore.Version(), info.Size(), digest.Sum(nil)[:12])
}
