package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// asCommand makes the test binary act as mixwell, for tests that need processes.
const asCommand = "MIXWELL_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	for _, name := range []string{"MIXWELL_DATABASE", "MIXWELL_WORKSPACE"} {
		_ = os.Unsetenv(name) // so that no test reaches the developer's own fits
	}
	os.Exit(m.Run())
}

func process(t testing.TB, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, args...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

const coinProgram = `functions { vector twice(vector x) { return 2 * x; } }
data { int n; } parameters { real<lower=0, upper=1> p; } model { 3 ~ binomial(n, p); }`

// inScratchFolder moves the test to a folder that has coin.stan and its files.
func inScratchFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"coin.stan": coinProgram, "coin.json": `{"n": 10, "x": [1, 2.5]}`, "at.json": `{"params_r": [[0]]}`,
		"bad.stan":  "model { target += sigam; }",
		"draws.csv": "=1+1,\x1b[31m,.chain\n1,2,1\n3,5,1\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func runLine(t testing.TB, line string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = run(t.Context(), strings.Fields(line), &out, &errs)
	return status, out.String(), errs.String()
}

func TestCommandsInOrder(t *testing.T) {
	inScratchFolder(t)
	const fit = "fit coin.stan --data coin.json --warmup 100 --draws 50 --seed 0"
	for _, step := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{"list --format json", 0, `{"fits":[]}`, ""},
		{"check coin.stan --data coin.json", 0, "1 free parameter", ""},
		{"completion bash -- mixwell list --format = j", 0, "json\n", ""},
		{"completion bash -- mixwell plot coin tra", 0, "trace\n", ""},
		{"worker --memory-limit 1", 2, "", "from 128"},
		{"check bad.stan", 1, "", "bad.stan:1:19"},
		{"check absent.stan", 1, "", "absent.stan"},
		{"call coin.stan twice --data coin.json --format json", 0, `{"value":[2,5]}`, ""},
		{"call coin.stan twice --data coin.json --format csv", 0, "twice[2],5\n", ""},
		{"density coin.stan --data coin.json --at at.json --format json", 0, `"gradient":[-2]`, ""},
		{"density coin.stan --data coin.json --at coin.json", 1, "", "params_r"},
		{fit, 0, "ess_bulk", `Saved "coin": 4 chains of 50 draws`},
		{fit + " --name coin", 1, "", "--replace"},
		{fit + " --name coin --replace --format json", 0, `{"variables":[{"name":"p"`, "with seed 0"},
		{fit + " --chains 0", 1, "", "chains is 0"},
		{fit + " --chains many", 2, "", "--chains"},
		{"fit draws.csv", 2, "", "--formula"},
		{"frobnicate", 2, "", "frobnicate"},
		{"summary coin --variables q", 1, "", `"q"`},
		{"summary con", 1, "", `did you mean "coin"`},
		{"loo coin", 1, "", "log_lik"},
		{"compare coin", 2, "", "two fits"},
		{"show coin --program", 0, coinProgram, ""},
		{"export coin --to stan-csv --output chains", 0, "", ""},
		{"import chains", 0, `"coin_1": 4 chains of 50 draws`, ""},
		{"export coin --to csv --variables q --output draws.csv", 1, "", `"q"`},
		{"import draws.csv", 0, "1 chain of 2 draws", ""},
		{"summary draws --format csv", 0, "\n'=1+1,2,", ""},
		{"summary draws", 0, "\n\uFFFD[31m", ""},
		{"rename coin draws", 1, "", "taken"},
		{"rename coin toss", 0, "", ""},
		{"retry toss", 1, "", "is done"},
		{"delete toss", 0, "", "bin"},
		{"bin --format csv", 0, "toss,done", ""},
		{"restore toss", 0, "", `"toss"`},
		{"bin --empty", 0, "", "1 fit"},
		{"completion bash -- mixwell summary t", 0, "toss\n", ""},
		{"completion bash -- mixwell fit m.stan --algorithm p", 0, "pathfinder\n", ""},
		{"completion bash -- mixwell --format json su", 0, "summary\n", ""},
		{"completion zsh", 0, "compdef", ""},
		{"version", 0, "kernels", ""},
	} {
		status, stdout, stderr := runLine(t, step.line)
		if status != step.status || !strings.Contains(stdout, step.stdout) || !strings.Contains(stderr, step.stderr) || status != 0 && stdout != "" {
			t.Errorf("mixwell %s: status %d\n%s%s\nwant %d, %q and %q", step.line, status, stdout, stderr, step.status, step.stdout, step.stderr)
		}
	}
	if partial, _ := filepath.Glob("*.partial"); len(partial) > 0 {
		t.Errorf("a failed export left %v", partial)
	}
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "commands.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range newParser(&commands{}).Model.Children {
		status, help, _ := runLine(t, command.Name+" --help")
		if _, example, _ := strings.Cut(help, "Example:"); status != 0 || !strings.Contains(example, "mixwell "+command.Name) {
			t.Errorf("%s --help has status %d, or no example", command.Name, status)
		}
		if !bytes.Contains(manual, []byte("`"+command.Name)) {
			t.Errorf("docs/commands.md does not mention %s", command.Name)
		}
	}
}

func TestAFullDiskFailsOneFit(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no shell to set a limit with")
	}
	inScratchFolder(t)
	if status, _, stderr := runLine(t, "fit coin.stan --data coin.json --draws 50 --name small"); status != 0 {
		t.Fatal(stderr)
	}
	// A limit on the size of files makes writes fail as a full disk does.
	limited := process(t, "fit", "coin.stan", "--data", "coin.json", "--draws", "100000", "--name", "large")
	limited.Path, limited.Args = shell, slices.Concat([]string{"sh", "-c", `ulimit -f 2000 && exec "$@"`, "sh"}, limited.Args)
	if output, _ := limited.CombinedOutput(); limited.ProcessState.ExitCode() != exitFailed || !bytes.Contains(output, []byte("save the draws")) {
		t.Errorf("%v: %s", limited.ProcessState, output)
	}
	var listed struct {
		Fits []struct{ Name, Status string }
	}
	_, stdout, _ := runLine(t, "list --format json")
	if err := json.Unmarshal([]byte(stdout), &listed); err != nil || len(listed.Fits) != 2 || listed.Fits[0].Status != "failed" || listed.Fits[1].Status != "done" {
		t.Errorf("the fits are %v, %v", listed, err)
	}
	if status, _, stderr := runLine(t, "summary small"); status != 0 {
		t.Error(stderr)
	}
}
