package wholefile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createUnnamed returns a file that has no name in the folder of path, or nil if
// the file system has none such. See O_TMPFILE in open(2).
func createUnnamed(path string, mode fs.FileMode) *os.File {
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), path)
	if _, err := os.Stat(procPath(file)); err != nil { // without /proc it could never be named
		_ = file.Close()
		return nil
	}
	return file
}

func procPath(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

func link(file *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, procPath(file), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}
