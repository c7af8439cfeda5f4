//go:build linux || darwin

package native

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// mapCode returns a copy of text that can run, and cannot be changed.
func mapCode(text []byte) ([]byte, error) {
	mapped, err := unix.Mmap(-1, 0, len(text), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("no memory for the model's code: %w", err)
	}
	copy(mapped, text)
	if err := unix.Mprotect(mapped, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		unmapCode(mapped)
		return nil, fmt.Errorf("the model's code may not run: %w; set MIXWELL_KERNELS=go to do without", err)
	}
	return mapped, nil
}

func unmapCode(mapped []byte) { _ = unix.Munmap(mapped) } // it fails only for memory that is not mapped
