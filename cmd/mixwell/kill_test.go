package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

// The fit takes some tens of milliseconds and fills several tiles, so that
// kills fall before, in and after it.
const killedProgram = `parameters { real mu; } model { mu ~ normal(0, 1); }
generated quantities { vector[600] y = mu + linspaced_vector(600, 0, 1); real z = normal_rng(mu, 1); }`

// killing is the state of TestKillsLoseAndDoubleNothing.
type killing struct {
	t       *testing.T
	ws      *workspace.Workspace
	request fitcore.Request
	want    []byte
	// done holds the ID of each fit that has been seen finished, by name.
	done      map[string]string
	submitted int
}

func (k *killing) must(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

func (k *killing) draws(f *fitcore.Fit) []byte {
	var out bytes.Buffer
	k.must(f.Export(k.t.Context(), &out, fitcore.CSV, "lp__,mu,y[300],z"))
	return out.Bytes()
}

// audit checks every finished fit, and returns the others.
func (k *killing) audit(recheck bool) (unfinished []fitcore.Info) {
	fits, err := k.ws.List(k.t.Context())
	k.must(err)
	finished := 0
	for _, info := range fits {
		if info.Status != fitcore.Done {
			unfinished = append(unfinished, info)
			continue
		}
		if finished++; recheck || k.done[info.Name] != info.ID {
			f, err := k.ws.Get(k.t.Context(), info.Name)
			if k.must(err); !bytes.Equal(k.draws(f), k.want) {
				k.t.Fatalf("%s is marked done, but has other draws: %v", info.Name, contents.Of(f).Lengths())
			}
			k.done[info.Name] = info.ID
		}
	}
	if finished != len(k.done) {
		k.t.Fatalf("%d fits had finished, and now %d are done", len(k.done), finished)
	}
	return unfinished
}

// start returns a process that has begun its work, or has ended.
func (k *killing) start(args ...string) *exec.Cmd {
	command := process(k.t, args...)
	stderr, err := command.StderrPipe()
	k.must(err)
	k.must(command.Start())
	if args[0] != "fit" {
		bufio.NewScanner(stderr).Scan()
	}
	return command
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		t.Chdir(t.TempDir())
		ctx, rng := t.Context(), rand.New(rand.NewPCG(1, 1))
		k := &killing{t: t, done: map[string]string{}}
		k.request = fitcore.Request{Program: fitcore.File{Name: "m.stan", Content: []byte(killedProgram)}, Settings: fitcore.DefaultSettings()}
		k.request.Settings.Chains, k.request.Settings.Draws, k.request.Settings.Seed = 2, 500, 1
		k.must(os.WriteFile("m.stan", k.request.Program.Content, 0o600))
		var err error
		k.ws, err = workspace.Open(ctx, workspace.Options{Workspace: folder, Database: url})
		k.must(err)
		defer k.ws.Close()
		began := time.Now()
		reference, err := k.ws.Fit(ctx, k.request, nil)
		k.must(err)
		oneFit := min(time.Since(began), 100*time.Millisecond)
		k.want = k.draws(reference)

		fit := []string{"fit", "m.stan", "--chains=2", "--draws=500", "--seed=1"}
		commands := [][]string{{"serve", "--no-open", "--addr=127.0.0.1:0"}, {"worker"}, {"worker"}, fit, append(fit, "--name=m", "--replace")}
		interruptions := 0
		for kill := range 100 {
			queued := false
			for _, info := range k.audit(false) {
				if queued = queued || info.Status == fitcore.Queued; info.Status != fitcore.Queued {
					interruptions++
				}
			}
			if !queued {
				k.submitted++
				k.request.Name = fmt.Sprint("queued-", k.submitted)
				_, err := k.ws.Submit(ctx, k.request)
				k.must(err)
			}
			command := k.start(append(commands[kill%len(commands)], "--workspace="+folder, "--database="+url)...)
			time.Sleep(time.Duration(rng.Float64() * 2 * float64(oneFit)))
			_ = command.Process.Kill() // a fit may have ended already
			if _ = command.Wait(); command.ProcessState.ExitCode() > 0 && runtime.GOOS != "windows" {
				t.Fatalf("%v ended by itself: %v", command.Args[1:], command.ProcessState)
			}
		}
		k.finish()
		if interruptions == 0 {
			t.Error("no kill fell inside a fit")
		}
		t.Logf("%d fits finished, %d of them queued", len(k.done), k.submitted)
	})
}

func TestCtrlCCancelsAFit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	inScratchFolder(t)
	command := process(t, "fit", "coin.stan", "--data=coin.json", "--draws=100000000", "--thin=100000")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	status := func() string {
		_, stdout, _ := runLine(t, "list --format csv")
		return stdout
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(status(), "coin,running") && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if _ = command.Wait(); command.ProcessState.ExitCode() != exitFailed || !strings.Contains(status(), "coin,cancelled") {
		t.Errorf("%v, and the list is\n%s", command.ProcessState, status())
	}
}

// finish has a worker take up what was queued, and retries the rest.
func (k *killing) finish() {
	ctx, stop := context.WithTimeout(k.t.Context(), 2*time.Minute)
	ended := make(chan error, 1)
	go func() { ended <- k.ws.Work(ctx, workspace.WorkOptions{}) }()
	defer func() { stop(); k.must(<-ended) }()
	for unfinished := k.audit(true); len(unfinished) > 0; unfinished = k.audit(false) {
		for _, info := range unfinished {
			// A job fails by design once it has outlived several workers.
			if info.Status == fitcore.Failed || info.Status == fitcore.Interrupted && !strings.HasPrefix(info.Name, "queued-") {
				_, err := k.ws.Retry(ctx, info.Name, nil)
				k.must(err)
			}
		}
		if time.Sleep(50 * time.Millisecond); ctx.Err() != nil {
			k.t.Fatalf("these fits were never taken up: %+v", unfinished)
		}
	}
	for n := range k.submitted {
		if name := fmt.Sprint("queued-", n+1); k.done[name] == "" {
			k.t.Errorf("%s was lost", name)
		}
	}
}

// The test needs a file system of a few MB to itself, such as a tmpfs.
func TestAFullDisk(t *testing.T) {
	disk := os.Getenv("MIXWELL_TEST_SMALL_DISK")
	if disk == "" {
		t.Skip("MIXWELL_TEST_SMALL_DISK is not set")
	}
	inScratchFolder(t)
	folder, filler := filepath.Join(disk, "workspace"), filepath.Join(disk, "filler")
	t.Cleanup(func() { _ = errors.Join(os.RemoveAll(folder), os.Remove(filler)) })
	t.Setenv("MIXWELL_WORKSPACE", folder)
	const fit = "fit coin.stan --data coin.json --seed 1"
	expectLine(t, fit+" --name kept", 0, "Saved")
	expectLine(t, fit+" --name old", 0, "Saved")
	summary := expectLine(t, "summary kept", 0)
	for _, large := range []string{" --draws 100000", " --warmup 100000", " --draws 100000 --queue"} {
		expectLine(t, fit+" --name large"+large, exitFailed, "the draws would take 26 MB", "space")
	}
	// An import cannot know its size, and so runs into the end of the disk.
	succeed(t, os.WriteFile("large.csv", []byte("a,b,c,d\n"+strings.Repeat("1,2,3,4\n", 300_000)), 0o600))
	expectLine(t, "import large.csv", exitFailed, "the disk is full")
	fill := func() {
		file, err := os.OpenFile(filler, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
		succeed(t, err)
		defer file.Close()
		if _, err := file.Write(make([]byte, 32<<20)); err == nil {
			t.Fatal("the disk is not small")
		}
	}
	fill()
	expectLine(t, "summary kept", 0, summary)
	expectLine(t, "delete old", 0)
	expectLine(t, "bin --empty", 0)

	fill() // now that the spare file is gone
	expectLine(t, "verify", 0, "1 fit")
	expectLine(t, "summary kept", 0, summary)
	expectLine(t, "export kept --to bundle --output kept.mixwell", 0)
	for _, line := range []string{fit, "delete kept", "import kept.mixwell --name copy", "export kept --to csv --output " + filepath.Join(disk, "out.csv")} {
		expectLine(t, line, exitFailed, "the disk is full")
	}
	if left, _ := filepath.Glob(filepath.Join(disk, "out.csv*")); len(left) > 0 || len(drawFiles(folder)) != 1 {
		t.Errorf("there is debris among %v and %v", left, drawFiles(folder))
	}
	succeed(t, os.Remove(filler))
	expectLine(t, fit, 0, "Saved")
}
