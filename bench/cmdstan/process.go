//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/mixwell/mixwell/bench/internal/cputime"
)

// usage is what a process and its children consumed.
type usage struct{ CPU, Megabytes float64 }

func (u *usage) add(v usage) { u.CPU, u.Megabytes = u.CPU+v.CPU, u.Megabytes+v.Megabytes }

// execute runs a command under GNU time. A child started directly would report
// this process's own memory as its peak.
func execute(ctx context.Context, environment []string, command ...string) (u usage, err error) {
	cmd := exec.CommandContext(ctx, "time", append([]string{"-f", "%M"}, command...)...)
	cmd.Env = append(os.Environ(), environment...)
	var messages strings.Builder
	cmd.Stderr = &messages
	if err := cmd.Run(); err != nil {
		return u, fmt.Errorf("%s: %w: %s", command[0], err, messages.String())
	}
	words := strings.Fields(messages.String())
	if _, err := fmt.Sscan(words[len(words)-1], &u.Megabytes); err != nil {
		return u, fmt.Errorf("read the peak memory: %w", err)
	}
	return usage{cputime.Of(cmd.ProcessState).Seconds(), u.Megabytes / 1024}, nil
}
