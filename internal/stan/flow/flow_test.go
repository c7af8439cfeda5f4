package flow

import (
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/check"
	"github.com/mixwell/mixwell/internal/stan/library"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// Each term's line ends in its role: the likelihood, a top-level prior, or other structure.
const annotated = `data {
  int N; vector[N] y; vector[N] series; matrix[N, N] basis; array[N] int node; array[N] int seen; real limit; real scale;
}
transformed data { vector[N] log_y = log(y); }
parameters { real mu; real<lower=0> tau; real<lower=0> sigma; vector[N] theta; vector[N] z; vector[N] free; vector[N] phi; }
transformed parameters { vector[N] beta = basis * free; vector[N] effect = tau * z; }
model {
  vector[N] residual = series - mu;
  mu ~ normal(mean(y), scale);                       // top
  target += normal_lpdf(tau | 0, 1);                 // top
  target += -normal_lccdf(0 | 0, 1);                 // structure
  log(sigma) ~ normal(0, 1);                         // top
  target += -log(sigma);                             // top
  theta ~ normal(mu, tau);                           // structure
  target += -N * normal_lccdf(0 | mu, tau);          // structure
  z ~ std_normal();                                  // structure
  beta ~ std_normal();                               // top
  target += -dot_self(phi[node] - phi);              // top
  log_y ~ normal(beta + effect, sigma);              // likelihood
  residual ~ normal(0, sigma);                       // likelihood
  target += 3 * normal_lccdf(limit | mu, sigma);     // likelihood
  target += dot_product(series, theta);              // likelihood
  for (n in 1:N) if (seen[n]) target += log(sigma);  // likelihood
}`

func TestRolesOfTerms(t *testing.T) {
	program, err := syntax.Parse(&source.File{Name: "annotated.stan", Text: annotated}, nil)
	if err == nil {
		err = check.Program(program, library.Table)
	}
	if err != nil {
		t.Fatal(err)
	}
	m, lines := Analyze(program), strings.Split(annotated, "\n")
	want := strings.Count(annotated, "//")
	if len(m.Terms) != want {
		t.Fatalf("found %d terms, want %d", len(m.Terms), want)
	}
	for _, term := range m.Terms {
		role := "structure"
		if term.Likelihood {
			role = "likelihood"
		} else if m.IsTopPrior(term) {
			role = "top"
		}
		line := lines[term.Stmt.Pos().Line()-1]
		if !strings.HasSuffix(line, role) {
			t.Errorf("taken for %s: %s", role, line)
		}
	}
}
