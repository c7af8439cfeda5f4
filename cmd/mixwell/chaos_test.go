package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

// chaos is the state of TestAnyMixOfMishapsLeavesFitsIntact.
type chaos struct {
	killing
	rng    *rand.Rand
	server *storetest.Server
	worker *exec.Cmd
	// direct are the commands that fit in their own process, and waiting those that wait for the queue.
	direct, waiting []*exec.Cmd
	// finished holds the ID of each fit that has been seen done.
	finished map[string]bool
}

func (c *chaos) launch(args ...string) *exec.Cmd {
	command := process(c.t, append(args, "--database="+c.server.URL)...)
	command.Stderr = new(bytes.Buffer)
	c.must(command.Start())
	return command
}

func (c *chaos) name() string { return fmt.Sprint("m", c.rng.IntN(3)) }

func (c *chaos) fit(program string, more ...string) *exec.Cmd {
	return c.launch(append([]string{"fit", program, "--chains=2", "--draws=500", "--seed=1", "--replace", "--name=" + c.name()}, more...)...)
}

func (c *chaos) restart(mode storetest.Mode) {
	c.server.Stop(mode)
	time.Sleep(time.Duration(c.rng.IntN(300)) * time.Millisecond)
	c.server.Start()
}

// ifThere does something to a fit that may not exist.
func (c *chaos) ifThere(do func(context.Context, string) error) {
	if err := do(c.ctx(), c.name()); !errors.Is(err, fitcore.ErrNotFound) {
		c.must(err)
	}
}

func (c *chaos) ctx() context.Context { return store.WithRetry(c.t.Context(), nil) }

func (c *chaos) mishap() {
	mishaps := []func(){
		func() { c.direct = append(c.direct, c.fit("m.stan")) },
		func() { c.waiting = append(c.waiting, c.fit("m.stan", "--queue")) },
		func() { c.waiting = append(c.waiting, c.fit("unstartable.stan", "--queue")) },
		func() {
			c.request.Name = c.name()
			_, err := c.ws.Submit(c.ctx(), c.request)
			c.must(err)
		},
		func() { c.ifThere(c.ws.Delete) },
		func() { c.ifThere(c.ws.Cancel) },
		func() { c.restart(storetest.Fast) },
		func() { c.restart(storetest.Immediate) },
		func() {
			c.must(c.worker.Process.Kill())
			if _ = c.worker.Wait(); c.worker.ProcessState.Success() {
				c.t.Fatal("a worker had ended by itself")
			}
			c.worker = c.start("worker", "--database="+c.server.URL)
		},
		func() {
			if len(c.direct) > 0 {
				_ = c.direct[len(c.direct)-1].Process.Kill() // it may have ended already
			}
		},
	}
	mishaps[c.rng.IntN(len(mishaps))]()
}

// all returns the fits of the list and the bin, and notes those that are done.
func (c *chaos) all() []fitcore.Info {
	listed, err := c.ws.List(c.ctx())
	c.must(err)
	bin, err := c.ws.Bin(c.ctx())
	c.must(err)
	all := slices.Concat(listed, bin)
	for _, info := range all {
		if info.Status == fitcore.Done {
			c.finished[info.ID] = true
		}
	}
	return all
}

func TestAnyMixOfMishapsLeavesFitsIntact(t *testing.T) {
	c := &chaos{killing: killing{t: t}, rng: rand.New(rand.NewPCG(1, 1)), server: storetest.NewServer(t), finished: map[string]bool{}}
	t.Chdir(t.TempDir())
	c.request = fitcore.Request{Program: fitcore.File{Name: "m.stan", Content: []byte(killedProgram)}, Settings: fitcore.DefaultSettings(), Replace: true}
	c.request.Settings.Chains, c.request.Settings.Draws, c.request.Settings.Seed = 2, 500, 1
	c.must(os.WriteFile("m.stan", c.request.Program.Content, 0o600))
	c.must(os.WriteFile("unstartable.stan", []byte(`parameters { real x; } model { reject("never"); }`), 0o600))
	var err error
	c.ws, err = workspace.Open(t.Context(), workspace.Options{Database: c.server.URL})
	c.must(err)
	defer c.ws.Close()
	reference, err := fitcore.Sample(t.Context(), c.request)
	c.must(err)
	want := c.draws(reference)

	c.worker = c.start("worker", "--database="+c.server.URL)
	for range 50 {
		c.mishap()
		time.Sleep(time.Duration(c.rng.IntN(100)) * time.Millisecond)
		c.all()
	}

	// Every command ends, and none for an outage that came once it was under way.
	for _, command := range slices.Concat(c.direct, c.waiting) {
		_ = command.Wait() // many are meant to fail
		said := command.Stderr.(*bytes.Buffer).Bytes()
		_, failure, _ := bytes.Cut(said, []byte("mixwell: "))
		if bytes.Contains(failure, []byte("cannot be reached")) && !bytes.HasPrefix(failure, []byte("open the workspace")) {
			t.Errorf("%v said:\n%s", command.Args[1:], said)
		}
	}
	// A killed process counts as alive until its lease lapses.
	active := func(info fitcore.Info) bool { return info.Status.Active() }
	for deadline := time.Now().Add(time.Minute); slices.ContainsFunc(c.all(), active); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("fits are left unfinished: %+v", c.all())
		}
	}
	c.must(c.worker.Process.Signal(os.Interrupt))
	if err := c.worker.Wait(); err != nil {
		t.Errorf("the last worker ended with %v", err)
	}

	report, err := c.ws.Verify(c.ctx(), false)
	c.must(err)
	if len(report.Damage) > 0 || slices.ContainsFunc(report.Fits, func(f workspace.VerifiedFit) bool { return f.State != "ok" }) {
		t.Errorf("the workspace is damaged: %+v", report)
	}
	for id := range c.finished {
		if _, err := c.ws.Restore(c.ctx(), id, "restored-"+id); !errors.Is(err, fitcore.ErrNotFound) {
			c.must(err)
		}
		f, err := c.ws.Get(c.ctx(), fitcore.Info{ID: id}.Ref())
		if c.must(err); f.Status != fitcore.Done || !bytes.Equal(c.draws(f), want) {
			t.Errorf("%s had finished, and is now %s with %v draws", f.Name, f.Status, contents.Of(f).Lengths())
		}
	}
	if len(c.finished) == 0 {
		t.Error("no fit finished")
	}
	t.Logf("%d of %d fits finished", len(c.finished), len(c.all()))
}
