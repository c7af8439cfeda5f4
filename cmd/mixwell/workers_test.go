package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

// startWorker returns once a worker process with one core is taking jobs.
func startWorker(t testing.TB, place ...string) *exec.Cmd {
	command := process(t, append([]string{"worker", "--cores=1"}, place...)...)
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // it is killed when the test's context ends
	bufio.NewScanner(stderr).Scan()
	return command
}

func TestChecksSurviveAKilledWorker(t *testing.T) {
	for name, line := range map[string]string{
		"calibration": "calibrate line.csv --formula y~x --simulations 48",
		"folds":       "crossvalidate line --folds 24",
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, folder, url string) {
				t.Chdir(t.TempDir())
				writeLine(t, "line.csv")
				place := []string{"--workspace=" + folder, "--database=" + url}
				output := func(line string) string {
					status, stdout, stderr := runLine(t, line+" --seed 1 --format json "+place[0]+" "+place[1])
					if status != 0 {
						t.Error(stderr)
					}
					return stdout
				}
				output("fit line.csv --formula y~x --chains 2 --warmup 200 --draws 200")
				alone := output(line)

				s, err := store.Open(t.Context(), folder, url)
				if err != nil {
					t.Fatal(err)
				}
				defer s.Close()
				first, shared := startWorker(t, place...), make(chan string, 1)
				go func() { shared <- output(line) }()
				for parts := 0; parts == 0; time.Sleep(time.Millisecond) {
					if err := s.DB().QueryRowContext(t.Context(), `SELECT count(*) FROM parts`).Scan(&parts); err != nil || len(shared) > 0 {
						t.Fatalf("the worker was given nothing to do: %v", err)
					}
				}
				if err := first.Process.Kill(); err != nil {
					t.Fatal(err)
				}
				startWorker(t, place...)
				if got := <-shared; got != alone {
					t.Errorf("workers gave\n%s\nand one process\n%s", got, alone)
				}
			})
		})
	}
}

// BenchmarkCalibration compares one and two workers, on SQLite.
func BenchmarkCalibration(b *testing.B) {
	b.Chdir(b.TempDir())
	writeLine(b, "line.csv")
	for _, name := range []string{"one worker", "two workers"} {
		startWorker(b)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if status, _, stderr := runLine(b, "calibrate line.csv --formula y~x --family student --simulations 480 --seed 1"); status != 0 {
					b.Fatal(stderr)
				}
			}
		})
	}
}

// writeLine writes a table in which y is roughly x.
func writeLine(t testing.TB, path string) {
	table := []byte("x,y\n")
	for x := range 48 {
		table = fmt.Appendf(table, "%d,%d\n", x, x+x*x%7)
	}
	if err := os.WriteFile(path, table, 0o600); err != nil {
		t.Fatal(err)
	}
}
