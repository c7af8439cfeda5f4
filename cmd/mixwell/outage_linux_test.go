package main

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func TestEveryProcessRidesOutARestartOfPostgreSQL(t *testing.T) {
	database := storetest.NewServer(t)
	useWorkspace(t, "", database.URL)
	succeed(t, os.WriteFile("m.stan", []byte(normalProgram), 0o600))
	const fit = "fit m.stan --chains 2 --draws 500000 --thin 500 --seed 1 --format json --name "
	want := expectLine(t, fit+"undisturbed", 0)

	for _, c := range []struct {
		runner string
		mode   storetest.Mode
	}{{"command", storetest.Fast}, {"worker", storetest.Immediate}, {"server", storetest.Fast}} {
		t.Run(c.runner, func(t *testing.T) {
			args, flags := strings.Fields(fit+c.runner), []string{"--no-work"}
			if c.runner != "command" {
				args = append(args, "--queue")
			}
			if c.runner == "server" {
				flags = nil
			}
			server, command := startServer(t, serveCommandLine(t, flags...)), process(t, args...)
			runner := command
			switch c.runner {
			case "worker":
				runner = startWorker(t)
			case "server":
				runner = server.Cmd
			}
			var got bytes.Buffer
			command.Stdout = &got
			stderr, err := command.StderrPipe()
			succeed(t, err)
			succeed(t, command.Start())

			// The runner is held still, so that the fit cannot end before the database does.
			awaitStatus(t, c.runner, "running")
			succeed(t, runner.Process.Signal(syscall.SIGSTOP))
			database.Stop(c.mode)
			succeed(t, runner.Process.Signal(syscall.SIGCONT))
			for notes := bufio.NewScanner(stderr); !strings.HasPrefix(notes.Text(), "Waiting, since"); {
				if last := notes.Text(); !notes.Scan() {
					t.Fatalf("the command did not wait: %s", last)
				}
			}
			server.expect(http.StatusServiceUnavailable, "/", nil)
			server.expect(http.StatusServiceUnavailable, "/api/fits/undisturbed/summary", nil)
			server.expect(http.StatusServiceUnavailable, "/api/fits", url.Values{"program": {normalProgram}})

			database.Start()
			said, _ := io.ReadAll(stderr) // Wait reports any failure
			if err := command.Wait(); err != nil || got.String() != want {
				t.Fatalf("%v, having said %s and printed\n%s\nwant\n%s", err, said, &got, want)
			}
			server.expect(http.StatusOK, "/api/fits/"+c.runner+"/summary", nil)
			if c.runner != "command" {
				awaitStatus(t, server.submit(normalProgram, "name=after-"+c.runner), "done")
			}
		})
	}
	expectLine(t, "verify", 0)
}
