//go:build linux || darwin || freebsd

package store

import "golang.org/x/sys/unix"

func freeSpace(folder string) (bytes int64, known bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(folder, &disk)
	// Some virtual file systems state no size at all.
	return int64(disk.Bavail) * int64(disk.Bsize), err == nil && disk.Blocks > 0 //nolint:unconvert // the types differ by system
}
