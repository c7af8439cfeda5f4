package main

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/mixwell/mixwell/internal/base/contract"
	"github.com/mixwell/mixwell/web"
)

func TestJSONKeepsTheContract(t *testing.T) {
	inScratchFolder(t)
	if err := os.WriteFile("t.csv", []byte("y,x\n1.1,1\n2.3,2\n2.8,3\nNA,4\n4.9,5\n6.3,6\n6.8,7\n8.4,8\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	description := web.OpenAPI()
	results := description.Extensions["x-commands"].(map[string]*huma.Schema)
	event := &huma.Schema{Ref: "#/components/schemas/Event"}
	const fit = "fit t.csv --formula y~x --warmup 100 --draws 100 --chains 2 --seed 1 --truth coin.truth --name "
	if err := os.WriteFile("coin.truth", []byte(`{"x": 1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, line := range []string{
		fit + "a", fit + "b", "list", "bin", "show a", "summary a", "diagnose a", "recovery a", "coverage a", "loo a", "compare a b",
		"regression a", "predict a", "prior a", "sensitivity a", "ask a x>0", "simulate t.csv --formula y~x --seed 1", "crossvalidate a --folds 2",
		"import draws.csv", "design t.csv --formula y~x", "check coin.stan", "call coin.stan twice --data coin.json",
		"density coin.stan --data coin.json --at at.json",
	} {
		status, stdout, stderr := runLine(t, line+" --format json --progress json")
		if status != 0 {
			t.Fatalf("%s: %s", line, stderr)
		}
		if err := contract.Check(description, results[strings.Fields(line)[0]], []byte(stdout)); err != nil {
			t.Errorf("%s: %.1000v", line, err)
		}
		for text := range strings.Lines(stderr) {
			if err := contract.Check(description, event, []byte(text)); err != nil {
				t.Errorf("%s: %s: %.1000v", line, text, err)
			}
			seen[strings.Split(text, `"`)[3]] = true
		}
	}
	if !seen["progress"] || !seen["fit"] || !seen["note"] {
		t.Errorf("the events were only %v", seen)
	}
	for line, code := range map[string]web.Code{
		fit + "a": "name_taken", "summary absent": "not_found", "check bad.stan": "invalid_input", "check absent.stan": "file", "list --absent": "usage",
	} {
		for _, flag := range []string{" --format json", " --progress=json"} {
			_, stdout, stderr := runLine(t, line+flag)
			var last web.Event
			err := json.Unmarshal([]byte(stderr[strings.LastIndex(strings.TrimSpace(stderr), "\n")+1:]), &last)
			if err != nil || last.Code != code || stdout != "" {
				t.Errorf("%s%s wrote %q and %q, want the code %s", line, flag, stdout, stderr, code)
			}
		}
	}
}

func TestServeReusesOnlyALiveServer(t *testing.T) {
	inScratchFolder(t)
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	serve := func(flags ...string) (url string, kill func()) {
		server := process(t, append([]string{"serve", "--reuse", "--no-open", "--addr", "127.0.0.1:0"}, flags...)...)
		out, err := server.StdoutPipe()
		if err != nil || server.Start() != nil {
			t.Fatal("the server did not start", err)
		}
		url, _ = bufio.NewReader(out).ReadString('\n')
		kill = func() { _, _ = server.Process.Kill(), server.Wait() }
		t.Cleanup(kill)
		return url, kill
	}
	first, kill := serve()
	same, _ := serve()
	other, _ := serve("--workspace", "other")
	kill()
	fresh, _ := serve()
	if first == "" || same != first || other == first || fresh == first || fresh == "" {
		t.Errorf("the addresses are %q, again %q, for another workspace %q, and after a kill %q", first, same, other, fresh)
	}
}

func TestDrawsOfNewRows(t *testing.T) {
	inScratchFolder(t)
	for name, content := range map[string]string{"t.csv": "y,x\n1.1,1\n2.3,2\n2.8,3\nNA,4\n4.9,5\n6.3,6\n", "new.csv": "y,x\n7,NA\n2.3,2\n"} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	output := func(line string) string {
		status, stdout, stderr := runLine(t, line)
		if status != 0 {
			t.Fatalf("%s: %s", line, stderr)
		}
		written, _ := os.ReadFile("out.csv") // if the command writes it
		return stdout + string(written)
	}
	output("fit t.csv --formula y~x --warmup 100 --draws 5 --chains 2 --seed 1")
	if got := output("show t --contents"); !strings.Contains(got, `{"observed":"y","predicted":"y_rep","values":[1.1,2.3,2.8,4.9,6.3]}`) {
		t.Errorf("the contents are %s", got)
	}
	// The second new row is the second fitted one, and the first lacks its predictor.
	for _, name := range []string{"y_expected", "log_lik"} {
		const export = "export t --to csv --output out.csv --variables "
		fitted, fresh := strings.Fields(output(export+name+"[2]")), strings.Fields(output(export+name+" --newdata new.csv"))
		if len(fresh) != 11 {
			t.Fatalf("%s has the lines %q", name, fresh)
		}
		for draw := 1; draw < len(fresh); draw++ {
			if fresh[draw] != "NaN,"+fitted[draw] {
				t.Errorf("%s: a draw is %s for the new rows, and %s for the fitted", name, fresh[draw], fitted[draw])
			}
		}
	}
}
