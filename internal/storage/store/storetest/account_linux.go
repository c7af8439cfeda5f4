package storetest

import (
	"cmp"
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"
)

// attributes have PostgreSQL end with the tests even if they are killed, and run
// as the user postgres in place of root, which it refuses.
func attributes(t testing.TB) *syscall.SysProcAttr {
	all := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return all
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		t.Skipf("PostgreSQL cannot run as root: %v", err)
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	if err := cmp.Or(uidErr, gidErr); err != nil {
		t.Fatal(err)
	}
	all.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return all
}

// handOver gives a folder to the user whom the server runs as.
func handOver(t testing.TB, folder string) {
	account := attributes(t).Credential
	if account == nil {
		return
	}
	if err := os.Chown(folder, int(account.Uid), int(account.Gid)); err != nil {
		t.Skipf("PostgreSQL cannot run as root, nor as another user: %v", err)
	}
}
