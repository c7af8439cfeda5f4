package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A server leaves its address in the user's cache folder, for `serve --reuse`. It holds a
// lock beside it while it runs, so that the address of one that was killed is never used.

// addressFile is not in the workspace, which may be shared or copied, since the address holds the token.
func (a *app) addressFile() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	workspace := a.options.Database
	if workspace == "" {
		workspace, err = filepath.Abs(a.options.Workspace)
	}
	if resolved, err := filepath.EvalSymlinks(workspace); err == nil {
		workspace = resolved
	}
	return filepath.Join(cache, "mixwell", fmt.Sprintf("server-%.12x", sha256.Sum256([]byte(workspace)))), err
}

// announce records this server's address until withdraw is called, unless another server has done so.
func (a *app) announce(url string) (withdraw func()) {
	path, err := a.addressFile()
	if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return func() {} // --reuse then starts a server of its own
	}
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil || !locked {
		return func() {}
	}
	_ = os.WriteFile(path, []byte(url), 0o600)
	return func() { _ = errors.Join(os.Remove(path), os.Remove(lock.Path()), lock.Unlock()) }
}

// runningServer returns the address of a server of this workspace, or "".
func (a *app) runningServer() string {
	path, err := a.addressFile()
	if err != nil {
		return ""
	}
	lock := flock.New(path+".lock", flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); err != nil || free {
		return ""
	}
	url, _ := os.ReadFile(path) // empty if the server is just starting or ending
	return string(url)
}
