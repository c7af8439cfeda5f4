package main

import (
	"os"
	"strings"
	"testing"
)

func TestWorkflowCommands(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"mean.stan": `data { int N; vector[N] y; } parameters { real mu; } model { mu ~ normal(0, 10); y ~ normal(mu, 1); }
generated quantities { array[N] real y_rep = normal_rng(rep_vector(mu, N), 1); vector[N] log_lik = -0.5 * square(y - mu); }`,
		"size.json": `{"N": 12}`, "truth.json": `{"mu": 4.25}`,
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const simulate = "simulate mean.stan --data size.json --truth truth.json --seed 1 --output fake.json"
	for _, step := range []struct {
		line    string
		status  int
		mention string
	}{
		{simulate, 0, "fake.simulated-truth.json"},
		{simulate, 1, "fake.json exists"},
		{"fit mean.stan --data fake.json --seed 1", 0, "the known values come from"},
		{"recovery mean --format json", 0, `"truth":4.25`},
		{"diagnose mean --format json", 0, `"verdict":"ok"`},
		{"simulate mean --from-prior --seed 1", 0, `"mean-simulated"`},
		{"calibrate mean --simulations 20 --seed 1 --output ranks.svg", 0, "Calibrated"},
		{"calibrate mean --simulations 3", 1, "from 20"},
		{"plot mean calibration --output kept.svg", 0, ""},
		{"prior mean", 0, "expects a typical y"},
		{"sensitivity mean", 0, "No variable hangs on the prior"},
		{"coverage mean --scope heldout", 1, "cross-validate it first"},
		{"crossvalidate mean --folds 13", 1, "13 folds of 12"},
		{"crossvalidate mean --rows z", 1, `declares no "z"`},
		{"crossvalidate mean --future --step 3 --seed 1", 0, "leave-future-out from row 7"},
		{"coverage mean --scope heldout --format json", 0, `"n":6`},
		{"plot mean held-out --output fan.svg", 0, ""},
		{"coverage mean --scope loo --curve --format json", 0, `"curve":[{"level":0.01`},
		{"compare mean mean-simulated", 1, "different observations"},
		{"fit mean.stan --data fake.json --seed 1 --draws 30 --name short", 0, ""},
		{"diagnose short --rerun --format json", 0, `"before":{"verdict":"`},
	} {
		if status, stdout, stderr := runLine(t, step.line); status != step.status || !strings.Contains(stdout+stderr, step.mention) {
			t.Fatalf("%s: status %d, want %d with %q\n%s%s", step.line, status, step.status, step.mention, stdout, stderr)
		}
	}
}
