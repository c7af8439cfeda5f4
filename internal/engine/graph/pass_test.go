package graph

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/engine/native"
)

// density is a function to differentiate. It takes its data from r, which starts afresh for every trace.
type density func(b *Builder, in []Real, r *rand.Rand) Real

func (f density) trace(b *Builder, in []Real) []Real {
	y, gradient := b.Gradient(f(b, in, rand.New(rand.NewPCG(1, 2))), in)
	return append(gradient, y)
}

// compileVerified verifies the graph between all passes, and shows each to inspect.
func compileVerified(t *testing.T, inputs int, passes Passes, trace Trace, inspect func(Snapshot)) *Program {
	t.Helper()
	p, err := Compile(WithInspector(t.Context(), func(s Snapshot) {
		if err := s.Verify(); err != nil {
			t.Fatalf("%v\n%s", err, s)
		}
		inspect(s)
	}), inputs, passes, trace)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t *testing.T, p *Program) []float64 {
	t.Helper()
	in, out := floats.Span(make([]float64, p.inputs), 0.2, 0.9), make([]float64, p.inputs+1)
	if err := p.NewMachine(Env{Context: t.Context()}).Run(in, out); err != nil {
		t.Fatal(err)
	}
	return out
}

// overRows adds up n terms.
func overRows(n int, term density) density {
	return func(b *Builder, in []Real, r *rand.Rand) Real {
		terms := make([]Real, n)
		for i := range terms {
			b.At(1)
			terms[i] = term(b, in, r)
		}
		b.At(2)
		return b.Sum(terms)
	}
}

func predictor(b *Builder, coefficients []Real, r *rand.Rand) Real {
	row := make([]Real, len(coefficients))
	for i := range row {
		row[i] = Const(r.NormFloat64())
	}
	return b.Dot(row, coefficients)
}

var logistic density = func(b *Builder, in []Real, r *rand.Rand) Real { return b.Log1pExp(predictor(b, in, r)) }

func autoregression(b *Builder, in []Real, _ *rand.Rand) Real {
	x := in[0]
	for range 30 {
		x = b.Add(b.Mul(x, in[1]), in[2])
	}
	return x
}

// crossed is a sum of squares with an intercept, 400 groups that have slopes, and 20 groups crossed with those.
func crossed(mean float64) density {
	return overRows(4000, func(b *Builder, in []Real, r *rand.Rand) Real {
		g, h := 1+2*r.IntN(400), 801+r.IntN(20)
		return b.Square(b.Shift(b.Dot([]Real{One, One, Const(r.NormFloat64()), One}, []Real{in[0], in[g], in[g+1], in[h]}), r.NormFloat64()-mean))
	})
}

func TestCrossProductsKeepTheirDigitsFarFromTheOrigin(t *testing.T) {
	const inputs, mean = 821, 1e7
	machine := compileVerified(t, inputs, AllPasses, crossed(mean).trace, func(Snapshot) {}).NewMachine(Env{Context: t.Context()})
	interpreter := compileVerified(t, inputs, 0, crossed(mean).trace, nil).NewMachine(Env{Context: t.Context()})
	rng := rand.New(rand.NewPCG(1, 2))
	in, got, want := make([]float64, inputs), make([]float64, inputs+1), make([]float64, inputs+1)
	for _, intercept := range []float64{0, 1, mean, mean + 1, math.Inf(1), mean, mean, mean + 1e3, mean} {
		for i := range in {
			in[i] = rng.NormFloat64()
		}
		in[0] = intercept
		err := errors.Join(machine.Run(in, got), interpreter.Run(in, want))
		// The rows themselves are rounded to 1e-9, and the gradient adds up 4,000 of them.
		if err != nil || !math.IsInf(intercept, 0) && !floats.EqualApprox(got, want, 1e-6) || !scalar.EqualWithinRel(got[inputs], want[inputs], 1e-9) {
			t.Errorf("with the intercept %g, got %v (%v), want %v", intercept, got[inputs], err, want[inputs])
		}
	}
}

// A measure is something of a finished plan that a pass should lower.
type measure func(*planner) int

func nodesOf(op Op) measure {
	return func(p *planner) (count int) {
		for _, group := range p.groups {
			if p.node(group[0]).op == op {
				count += len(group)
			}
		}
		return count
	}
}

func termsOfSums(p *planner) (count int) {
	for id := range ref(p.nodes.size) {
		if p.node(id).op == opLinear {
			count += int(p.node(id).termCount())
		}
	}
	return count
}

func largestGroup(p *planner) int {
	return len(slices.MaxFunc(p.groups, func(x, y []ref) int { return len(x) - len(y) }))
}

func TestEachPassHasItsEffectAndKeepsTheValues(t *testing.T) {
	covered := Static | Replay // which has a test of its own
	for _, c := range []struct {
		name    string
		pass    Passes
		inputs  int
		f       density
		measure measure
		most    int // with the pass; it must be more without
	}{
		{"one logarithm serves a loop", Share, 2, overRows(50, func(b *Builder, in []Real, r *rand.Rand) Real {
			return b.Tanh(b.Shift(b.Log(in[0]), r.Float64()))
		}), nodesOf(opLog), 1},
		{"a forward algorithm takes one logarithm", CarryTotals, 3, func(b *Builder, in []Real, r *rand.Rand) Real {
			total := Zero
			for range 20 {
				total = b.LogSumExpAll([]Real{b.Add(total, in[0]), b.Add(total, in[1]), b.Scale(r.Float64(), in[2])})
			}
			return total
		}, nodesOf(opLogOfTotal), 1},
		{"coefficients are checked in place of predictors", NarrowChecks, 3, overRows(50, func(b *Builder, in []Real, r *rand.Rand) Real {
			x := predictor(b, in, r)
			b.Check(x, Finite, "", "the predictor")
			return b.Tanh(x)
		}), nodesOf(opCheck), 3},
		{"a running total becomes one sum", Collect, 8, func(b *Builder, in []Real, _ *rand.Rand) Real {
			return b.Tanh(b.Reduce(in, b.Add))
		}, nodesOf(opAdd), 0},
		{"indicators lose their zeros", Thin, 40, overRows(50, func(b *Builder, in []Real, r *rand.Rand) Real {
			row := make([]Real, len(in))
			row[r.IntN(20)], row[20+r.IntN(20)] = One, One
			return b.Tanh(b.Dot(row, in))
		}), termsOfSums, 400},
		{"the sum of a predictor is one row", Condense, 6, func(b *Builder, in []Real, r *rand.Rand) Real {
			return b.Tanh(b.Scale(0.01, overRows(100, predictor)(b, in, r)))
		}, termsOfSums, 20},
		{"a common scale leaves the sum", Factor, 3, overRows(50, func(b *Builder, in []Real, r *rand.Rand) Real {
			return b.Div(b.Tanh(predictor(b, in[1:], r)), in[0])
		}), nodesOf(opDiv), 2},
		{"least squares has a row for each coefficient", Squares, 4, overRows(200, func(b *Builder, in []Real, r *rand.Rand) Real {
			return b.Square(b.Shift(predictor(b, in, r), r.Float64()))
		}), nodesOf(opSquare), 4},
		{"crossed groups leave no rows", CrossProducts, 1 + 2*400 + 20, crossed(0), nodesOf(opSquare), 0},
		{"a recurrence's sums compute their products", Fuse, 3, autoregression, nodesOf(opMul), 30},
		{"a recurrence runs as machine code", Native, 3, autoregression, func(p *planner) int { return int(p.cost) }, 70},
		{"rows run as arrays, and not on the tape", Vectorize, 3, overRows(500, logistic), func(p *planner) int { return int(p.cost) }, 2000},
		{"long arrays are cut into tiles", Vectorize, 3, overRows(5000, logistic), largestGroup, tileSize},
		{"tiles are dealt into shards", Shard, 3, overRows(90000, logistic), func(p *planner) (serial int) {
			for i, group := range p.groups {
				if p.slotOf(i).shard == 0 {
					serial += len(group)
				}
			}
			return 100 * serial / p.nodes.size
		}, 60},
	} {
		covered |= c.pass
		if c.pass == Native && !native.Available() {
			continue
		}
		want := run(t, compileVerified(t, c.inputs, 0, c.f.trace, nil))
		for _, passes := range []Passes{AllPasses, AllPasses &^ c.pass} {
			var size int
			p := compileVerified(t, c.inputs, passes, c.f.trace, func(s Snapshot) {
				if s.Pass == "emit" {
					size = c.measure(s.p)
				}
			})
			on := passes == AllPasses
			if on != (size <= c.most) {
				t.Errorf("%s: measured %d with the pass on = %t, and the bound is %d", c.name, size, on, c.most)
			}
			got := run(t, p)
			if !floats.EqualApprox(got, want, 1e-11) { // only the order of sums differs
				t.Errorf("%s: with the pass on = %t, got %v, but the interpreter gives %v", c.name, on, got, want)
			}
		}
	}
	if covered != AllPasses {
		t.Errorf("the passes %b have no test", AllPasses&^covered)
	}
}

func TestRecurrencesThatBranchOnDataRunSideBySide(t *testing.T) {
	const people, steps = 40, 30
	var f density = func(b *Builder, in []Real, r *rand.Rand) (total Real) {
		for _, rate := range in {
			x := rate
			for range steps {
				b.At(Site(1 + r.IntN(8)))
				x = b.Tanh(b.Mul(x, rate))
			}
			b.At(9)
			total = b.Add(total, x)
		}
		return total
	}
	groups := 0
	got := run(t, compileVerified(t, people, AllPasses, f.trace, func(s Snapshot) { groups = len(s.p.groups) }))
	if groups > 20*steps || !floats.EqualApprox(got, run(t, compileVerified(t, people, 0, f.trace, nil)), 1e-12) {
		t.Errorf("there are %d groups for %d steps, and the gradient is %v", groups, steps, got)
	}
}

func TestTheInterpreterReplaysThePathsThatItKnows(t *testing.T) {
	traces := 0
	var f density = func(b *Builder, in []Real, _ *rand.Rand) Real {
		traces++
		x := b.LogSumExpAll(in) // its shift is sometimes a whole number
		for range int(b.Need(b.Add(b.Less(in[0], One), b.Less(in[1], Zero)))) {
			x = b.Dot([]Real{Const(0.3), x}, []Real{b.Tanh(x), b.Div(in[1], b.Exp(in[0]))})
		}
		b.Check(in[2], Domain{-1, 1.9, "small"}, "", "x")
		return b.Select(b.Max(in[2], Zero), x, b.Log1pExp(x))
	}
	replaying := compileVerified(t, 3, Replay, f.trace, nil).NewMachine(Env{Context: t.Context()})
	plain := compileVerified(t, 3, 0, f.trace, nil).NewMachine(Env{Context: t.Context()})
	const runs = 2000
	r, got, want := rand.New(rand.NewPCG(1, 2)), make([]float64, 4), make([]float64, 4)
	for range runs {
		in := []float64{3*r.Float64() - 1, 3*r.Float64() - 1, 3*r.Float64() - 1}
		if r.IntN(20) == 0 {
			in[0] = 2
		}
		gotErr, wantErr := replaying.Run(in, got), plain.Run(in, want)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !slices.Equal(got, want) {
			t.Fatalf("at %v got %v (%v), want %v (%v)", in, got, gotErr, want, wantErr)
		}
	}
	if traces-runs > runs/5 {
		t.Errorf("%d of %d runs were traced afresh", traces-runs, runs)
	}
}

func TestWhatFeedsAJumpIsComputedAsWritten(t *testing.T) {
	for _, exact := range []bool{true, false} {
		p := compileVerified(t, 1, AllPasses, density(func(b *Builder, in []Real, _ *rand.Rand) Real {
			atLeastOne := b.LessEqual(One, b.Div(in[0], Const(49)))
			if exact {
				b.Exact(atLeastOne)
			}
			return atLeastOne
		}).trace, func(Snapshot) {})
		out := make([]float64, 2)
		if err := p.NewMachine(Env{Context: t.Context()}).Run([]float64{49}, out); err != nil || out[1] != truth(exact) {
			t.Errorf("exact = %t: 1 ≤ 49/49 gave %v (%v)", exact, out[1], err) // 49·(1/49) is just under 1
		}
	}
}

func small(b *Builder, in []Real) []Real {
	b.Exp(in[1]) // dead
	x := b.Add(b.Scale(2, in[0]), in[1])
	b.Check(x, Probability, "", "x")
	return []Real{b.Log(b.Shift(b.Scale(3, x), 1))}
}

func TestDumpsShowEachPass(t *testing.T) {
	dumps := map[string]string{}
	compileVerified(t, 2, AllPasses, small, func(s Snapshot) { dumps[s.Pass] = s.String() })
	for pass, want := range map[string]string{
		"trace":    "v0 = input\nv1 = input\nv3 = mul v0 2\nv4 = add v3 v1\nv5 = check v4 in [0, 1]\nv6 = mul v4 3\nv7 = add v6 1\nv8 = log v7\nreturn [v8]\n",
		"collect":  "v7 = linear 1 +3·v4\n",
		"compact":  "v5 = linear 1 +3·v3\nv6 = log v5\nreturn [v6]\n",
		"schedule": "group 4, phase 0, shard 0:\n  v6 = log v5\n",
		"emit":     "1 steps over",
	} {
		if !strings.Contains(dumps[pass], want) {
			t.Errorf("after %s, got\n%swant it to hold\n%s", pass, dumps[pass], want)
		}
	}
}

func TestTheVerifierFindsEachKindOfDamage(t *testing.T) {
	for want, damage := range map[string]func(p *planner){
		"has no class":             func(p *planner) { p.node(3).class = 0 },
		"the inputs come first":    func(p *planner) { p.node(3).op = opInput },
		"at least one stored term": func(p *planner) { p.node(5).z = 0 },
		"does not come before it":  func(p *planner) { p.groups, p.node(3).x = nil, 6 },
		"neither a check":          func(p *planner) { p.effects = []ref{3} },
		"of no earlier group":      func(p *planner) { slices.Reverse(p.groups) },
		"scheduled twice":          func(p *planner) { p.groups = append(p.groups, p.groups[0]) },
		"is in no group":           func(p *planner) { p.groups = p.groups[:4] },
		"from another shard":       func(p *planner) { p.slots = []slot{{1, 0}, {1, 1}, {2, 0}, {2, 0}, {2, 0}} },
	} {
		_, err := Compile(WithInspector(t.Context(), func(s Snapshot) {
			if s.Pass == "schedule" {
				damage(s.p)
				s.p.Abort(s.Verify())
			}
		}), 2, AllPasses, small)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
