package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// setModes gives a folder and all in it these permissions, with entry to the folders.
func setModes(t *testing.T, folder string, mode fs.FileMode) {
	succeed(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.Chmod(path, mode|0o111)
		}
		return os.Chmod(path, mode)
	}))
}

// readOnlyView returns a path at which folder cannot be written to. Permissions
// do not bind root, who gets a read-only mount instead.
func readOnlyView(t *testing.T, folder string) string {
	if os.Geteuid() != 0 {
		setModes(t, folder, 0o444)
		t.Cleanup(func() { setModes(t, folder, 0o644) })
		return folder
	}
	view := t.TempDir()
	if err := syscall.Mount(folder, view, "", syscall.MS_BIND, ""); err != nil {
		t.Skip("cannot mount: ", err)
	}
	t.Cleanup(func() { succeed(t, syscall.Unmount(view, syscall.MNT_DETACH)) })
	succeed(t, syscall.Mount("", view, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	return view
}

// leaveLog returns a copy of a workspace as a kill leaves it: with a change, the
// renaming of "imported" to "logged", that only the log has.
func leaveLog(t *testing.T, folder string) string {
	db := openSQL(t, folder, "")
	defer db.Close()
	_, err := db.ExecContext(t.Context(), `UPDATE fits SET name = 'logged' WHERE name = 'imported'`)
	succeed(t, err)
	left := t.TempDir()
	succeed(t, os.CopyFS(left, os.DirFS(folder)))
	return left
}

// eachLeftWorkspace runs a test on the workspace of format 1 in each state that it may be left in.
func eachLeftWorkspace(t *testing.T, test func(t *testing.T, folder, importName string)) {
	for _, format := range []string{"format 1", "upgraded"} {
		for _, state := range []string{"closed", "log and index", "log alone"} {
			t.Run(format+", "+state, func(t *testing.T) {
				folder, name := t.TempDir(), "imported"
				useFormat1(t, folder, "")
				if format == "upgraded" {
					expectLine(t, "list", 0)
				}
				if state != "closed" {
					folder, name = leaveLog(t, folder), "logged"
				}
				if state == "log alone" {
					succeed(t, os.Remove(filepath.Join(folder, "mixwell.db-shm")))
				}
				test(t, folder, name)
			})
		}
	}
}

func TestAReadOnlyWorkspace(t *testing.T) {
	eachLeftWorkspace(t, func(t *testing.T, folder, importName string) {
		t.Setenv("MIXWELL_WORKSPACE", readOnlyView(t, folder))
		expectLine(t, "list", 0, importName)
		wantFormat1Results(t, "mean", "cars")
		for _, line := range []string{"export cars --to bundle --output out.mixwell", "diagnose cars", "bin", "verify", "backup out.backup"} {
			expectLine(t, line, 0)
		}
		for _, line := range []string{"delete cars", "rename cars autos", "bin --empty", "import mean.mixwell --name m", "ask cars b_wt --save w", "worker"} {
			expectLine(t, line, exitFailed, "the workspace is read-only")
		}
		wantServed(t, serveCommandLine(t, "--read-only"), importName)
	})
}

func TestAnotherUsersWorkspace(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	self, err := os.Executable()
	succeed(t, err)
	public := t.TempDir()
	succeed(t, os.Chmod(filepath.Dir(public), 0o755))
	succeed(t, os.WriteFile(filepath.Join(public, "mixwell"), readFile(t, self), 0o755))
	eachLeftWorkspace(t, func(t *testing.T, folder, importName string) {
		setModes(t, filepath.Dir(folder), 0o644)
		command := serveCommandLine(t, "--read-only", "--workspace="+folder)
		command.Path = filepath.Join(public, "mixwell")
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		wantServed(t, command, importName)
	})
}

// wantServed starts a server, and wants the pages of a fit from it.
func wantServed(t *testing.T, command *exec.Cmd, name string) {
	t.Helper()
	server := startServer(t, command)
	for _, path := range []string{"/", "/fits/" + name, "/api/fits/" + name + "/summary"} {
		server.expect(http.StatusOK, path, nil)
	}
}

func TestAKilledExportLeavesNothing(t *testing.T) {
	useWorkspace(t, t.TempDir(), "")
	succeed(t, os.WriteFile("long.stan", []byte(`generated quantities { array[100] real y = normal_rng(rep_vector(0, 100), 1); }`), 0o600))
	expectLine(t, "fit long.stan --draws 5000", 0)
	for _, format := range []string{"csv", "stan-csv"} {
		folder := t.TempDir()
		output := map[string]string{"csv": filepath.Join(folder, "draws.csv"), "stan-csv": folder}[format]
		command := process(t, "export", "long", "--to", format, "--output", output)
		succeed(t, command.Start())
		// For stan-csv the kill falls once the first chain is whole.
		for want := map[string]int{"csv": 1, "stan-csv": 2}[format]; openIn(command.Process.Pid, folder) < want; time.Sleep(time.Millisecond) {
			if left, _ := os.ReadDir(folder); len(left) > 0 {
				t.Fatalf("%s: %v appeared before the kill", format, left)
			}
		}
		succeed(t, command.Process.Kill())
		_ = command.Wait()
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("%s: the kill left %v", format, left)
		}
	}
}

// openIn counts the files in a folder that a process has open.
func openIn(pid int, folder string) (count int) {
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, folder+"/") {
			count++
		}
	}
	return count
}
