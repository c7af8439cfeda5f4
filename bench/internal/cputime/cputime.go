//go:build linux

// Package cputime reads what the benchmarks' processes have consumed.
package cputime

import (
	"os"
	"syscall"
	"time"
)

// Of returns the CPU time of a process that has ended.
func Of(state *os.ProcessState) time.Duration { return state.UserTime() + state.SystemTime() }

// Own returns the CPU time of this process so far.
func Own() time.Duration {
	u := Usage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// Usage returns all that this process has consumed so far.
func Usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // cannot fail with these arguments
	return u
}
