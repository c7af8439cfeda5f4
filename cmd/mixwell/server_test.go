package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

const (
	// stuckProgram never gets through its first gradient.
	stuckProgram = `functions { vector spring(real t, vector y, real k) { return [y[2], -k * y[1]]'; } }
parameters { real<lower=1> k; }
model { ode_rk45_tol(spring, [1, 0]', 0, {1e12}, 1e-10, 1e-10, 2000000000, k)[1, 1] ~ std_normal(); }`
	normalProgram      = `parameters { real x; } model { x ~ std_normal(); }`
	unstartableProgram = `parameters { real x; } model { reject("never"); }`
)

// served is a process of `mixwell serve`, which ends with the test.
type served struct {
	*exec.Cmd
	t    *testing.T
	root string
}

func serveCommandLine(t *testing.T, flags ...string) *exec.Cmd {
	return process(t, append([]string{"serve", "--no-open", "--addr=127.0.0.1:0", "--token=t"}, flags...)...)
}

func startServer(t *testing.T, command *exec.Cmd) *served {
	t.Helper()
	stdout, err := command.StdoutPipe()
	succeed(t, err)
	command.Stderr = t.Output()
	succeed(t, command.Start())
	s := &served{Cmd: command, t: t}
	t.Cleanup(s.kill)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	succeed(t, err)
	s.root, _, _ = strings.Cut(line, "/?")
	return s
}

func (s *served) kill() { _, _ = s.Process.Kill(), s.Wait() }

// expect sends a request that must get this status: a POST of the form, or a GET if that is nil.
func (s *served) expect(status int, path string, form url.Values) string {
	s.t.Helper()
	method := http.MethodPost
	if form == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.root+path, strings.NewReader(form.Encode()))
	succeed(s.t, err)
	request.Header.Set("Authorization", "Bearer t")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	succeed(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	succeed(s.t, err)
	if response.StatusCode != status {
		s.t.Fatalf("%s %s: %s, want %d\n%.2000s", method, path, response.Status, status, body)
	}
	return string(body)
}

// submit queues a program, with further fields as in a query, and returns the name of the fit.
func (s *served) submit(program, fields string) string {
	s.t.Helper()
	form, err := url.ParseQuery(fields)
	succeed(s.t, err)
	form.Set("program", program)
	var fit struct{ Name string }
	succeed(s.t, json.Unmarshal([]byte(s.expect(http.StatusOK, "/api/fits", form)), &fit))
	return fit.Name
}

// await polls until a condition holds. Its deadline only keeps a failure from hanging.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s; the fits are\n%s", what, expectLine(t, "list", 0))
		}
	}
}

func awaitStatus(t *testing.T, name, status string) {
	t.Helper()
	await(t, name+" to be "+status, func() bool {
		return strings.Contains(expectLine(t, "list --format csv", 0), "\n"+name+","+status+",")
	})
}

const endlessFields = "&draws=100000000&thin=100000&chains=16"

// One core is too few for the endless fits to end, so whatever ends did not wait for them.
func TestAServerFinishesAShortFitBesideFourEndlessOnes(t *testing.T) {
	useWorkspace(t, t.TempDir(), "")
	server := startServer(t, serveCommandLine(t, "--cores=1"))
	var endless []string
	for i, program := range []string{stuckProgram, normalProgram, stuckProgram, normalProgram} {
		endless = append(endless, server.submit(program, fmt.Sprint("name=endless", i, endlessFields)))
		awaitStatus(t, endless[i], "running")
	}
	awaitStatus(t, server.submit(normalProgram, "name=short&warmup=100&draws=100"), "done")
	server.expect(http.StatusOK, "/fits/short/verdict", nil)
	for i, name := range endless {
		awaitStatus(t, name, "running")
		if i < 2 {
			expectLine(t, "cancel "+name, 0, "is cancelled")
		} else {
			server.expect(http.StatusOK, "/api/fits/"+name+"/cancel", url.Values{})
		}
		awaitStatus(t, name, "cancelled")
	}
}

func TestAServerReplacesAFitOnlyOnSuccess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, database string) {
		useWorkspace(t, folder, database)
		succeed(t, os.WriteFile("good.stan", []byte(normalProgram), 0o600))
		succeed(t, os.WriteFile("bad.stan", []byte(unstartableProgram), 0o600))
		server := startServer(t, serveCommandLine(t))
		first := expectLine(t, "fit good.stan --name m --seed 1 --queue", 0)

		expectLine(t, "fit bad.stan --name m --replace --queue", exitFailed, `"m" is unchanged`, "never")
		awaitStatus(t, server.submit(unstartableProgram, "name=m&replace=1"), "failed")
		slow := server.submit(stuckProgram, "name=m&replace=1")
		awaitStatus(t, slow, "running")
		expectLine(t, "summary m", 0, first)
		expectLine(t, "cancel m", 0, "is cancelled")
		expectLine(t, "summary m", 0, first)
		expectLine(t, "bin", 0, "empty")

		second := expectLine(t, "fit good.stan --name m --seed 2 --replace --queue", 0)
		if expectLine(t, "summary m", 0, second); second == first {
			t.Error("the fit was not replaced")
		}
		expectLine(t, "restore m --as earlier", 0)
		expectLine(t, "summary earlier", 0, first)
	})
}
