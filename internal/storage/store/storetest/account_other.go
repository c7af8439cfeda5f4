//go:build !linux

package storetest

import (
	"os"
	"syscall"
	"testing"
)

func attributes(testing.TB) *syscall.SysProcAttr { return nil }

func handOver(t testing.TB, _ string) {
	if os.Geteuid() == 0 {
		t.Skip("PostgreSQL cannot run as root")
	}
}
