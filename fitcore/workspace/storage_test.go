package workspace

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func TestTheCacheFollowsTheBuild(t *testing.T) {
	folder, own := t.TempDir(), build
	t.Cleanup(func() { build = own })
	_, err := workspaceAt(t, folder, "").AddDraws(t.Context(), fitcore.Request{Name: "m"}, rampColumn("x", 0))
	noError(t, err)
	for i, step := range []struct {
		build string
		want  int
	}{{"one", 0}, {"one", 0}, {"two", 2}, {"two", 2}} {
		build = func() string { return step.build }
		f, err := workspaceAt(t, folder, "").Get(t.Context(), "m")
		noError(t, err)
		if got, _ := contents.Cached(t.Context(), f, "step", func() (int, error) { return i, nil }); got != step.want {
			t.Errorf("step %d has the result of step %d, want %d", i, got, step.want)
		}
	}
}

// The programs have the same size and version, and differ in one digit.
func TestBuildsAreToldApart(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles")
	}
	t.Chdir(t.TempDir())
	var builds []string
	for _, digit := range []string{"1", "2", "1"} {
		noError(t, os.WriteFile("main.go", []byte(`package main; func main() { println("`+digit+`") }`), 0o600))
		if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", "program", "main.go").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		builds = append(builds, buildOf("program"))
	}
	if builds[0] == builds[1] || builds[0] != builds[2] {
		t.Errorf("the builds are named %q", builds)
	}
}

const wideProgram = `parameters { vector[1500] z; real<lower=0> sigma; vector[3] b; }
transformed parameters { real twice = 2 * sigma; real first = z[1]; }
model { z ~ std_normal(); sigma ~ exponential(1); b ~ std_normal(); }`

func TestAWideFitKeepsTheWarmupThatTracesNeed(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	r := briefRequest("m", wideProgram)
	r.Settings.Warmup, r.Settings.MaxDepth = r.Settings.Draws, 3
	stored, err := workspaceAt(t, folder, "").Fit(ctx, r, nil)
	noError(t, err)
	files, _ := filepath.Glob(filepath.Join(folder, "draws", "*"))
	info, err := os.Stat(files[0])
	noError(t, err)
	if draws := 8 * contents.Of(stored).TotalDraws() * len(contents.Of(stored).Stored()); float64(info.Size()) > 1.2*float64(draws) {
		t.Errorf("%d bytes of draws take %d", draws, info.Size())
	}
	inMemory, err := fitcore.Sample(ctx, r)
	noError(t, err)
	for _, f := range []*fitcore.Fit{stored, inMemory, importTexts(t, emptyWorkspace(t), exported(t, stored, fitcore.Bundle)...)} {
		last := map[string]float64{}
		for _, name := range []string{"stepsize__", "z[1]", "z[100]", "sigma", "b[3]", "twice", "first"} {
			chains, err := f.Warmup(ctx, name)
			if noError(t, err); len(chains) != 2 || len(chains[1]) != r.Settings.Warmup {
				t.Fatalf("the warm-up of %s is %v", name, chains)
			}
			last[name] = chains[1][r.Settings.Warmup-1]
		}
		if last["twice"] != 2*last["sigma"] || last["first"] != last["z[1]"] || last["sigma"] <= 0 || last["z[1]"] == last["z[100]"] {
			t.Errorf("the last draw of warm-up is %v", last)
		}
		if chains, err := f.Warmup(ctx, "z[1000]"); chains != nil || err != nil {
			t.Errorf("z[1000] has the warm-up %v, %v", chains, err)
		}
	}
}

func TestImportsKeepAllTheirWarmup(t *testing.T) {
	columns := noiseColumns(target.MostWarmupParameters+500, 1, 3)
	for i := range columns {
		columns[i].Warmup = [][]float64{{float64(i)}}
	}
	f, err := emptyWorkspace(t).AddDraws(t.Context(), fitcore.Request{}, columns...)
	noError(t, err)
	if chains, err := f.Warmup(t.Context(), columns[1400].Name); !sameBits(chains, [][]float64{{1400}}) {
		t.Errorf("the warm-up is %v, %v", chains, err)
	}
}

func TestWarmupCountsTowardsTheLimit(t *testing.T) {
	ws := emptyWorkspace(t)
	r := briefRequest("m", `parameters { vector[10000] z; } model { z ~ std_normal(); }`)
	r.Settings.Chains, r.Settings.Warmup = 4, 1_000_000
	_, direct := ws.Fit(t.Context(), r, nil)
	_, queued := ws.Submit(t.Context(), r)
	errorMentions(t, direct, "warm-up", "limit")
	errorMentions(t, queued, "warm-up", "limit")
	if fits, err := ws.List(t.Context()); len(fits) > 0 || err != nil {
		t.Errorf("the list is %v, %v", fits, err)
	}
}

func TestEmptyingTheBinDuringACalibration(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		ws, ctx := workspaceAt(t, folder, url), t.Context()
		r := briefRequest("m", `data { real y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 1); }`)
		r.Data = fitcore.File{Name: "d.json", Content: []byte(`{"y": 1}`)}
		f, err := ws.Fit(ctx, r, nil)
		noError(t, err)
		noError(t, ws.Delete(ctx, "m"))
		_, err = workflow.CalibrateFit(ctx, f, workflow.CalibrationOptions{Simulations: 20}, func(done, _ int) {
			if done > 0 {
				_, _ = ws.EmptyBin(ctx) // or else the calibration succeeds
			}
		})
		if !errors.Is(err, fitcore.ErrNotFound) || !strings.Contains(err.Error(), "removed for good") || strings.Contains(strings.ToLower(err.Error()), "foreign key") {
			t.Errorf("the error is %v", err)
		}
	})
}

// A flipped bit either is refused or lies where it does not matter, as in a date.
func TestNoFlippedBundleImportsAsAnother(t *testing.T) {
	ws, ctx, rng := emptyWorkspace(t), t.Context(), rand.New(rand.NewPCG(1, 2))
	f, err := ws.AddDraws(ctx, fitcore.Request{Name: "m"}, noiseColumns(2, 2, 3)...)
	noError(t, err)
	noError(t, contents.Of(f).Attach(ctx, "notes", "kept"))
	bundle := []byte(exported(t, f, fitcore.Bundle)[0])
	want, err := ws.store.Entries(ctx, f.ID)
	noError(t, err)
	for at := range bundle {
		flipped := slices.Clone(bundle)
		flipped[at] ^= 1 << rng.IntN(8)
		got, err := ws.Import(ctx, fitcore.Request{Name: "copy", Replace: true}, importable("m.mixwell", string(flipped)))
		if err != nil {
			continue
		}
		entries, err := ws.store.Entries(ctx, got.ID)
		noError(t, err)
		wantSameDraws(t, got, f)
		if len(entries) != len(want) || entries[0].Name != "notes" || !bytes.Equal(entries[0].Value, want[0].Value) || got.Title != f.Title {
			t.Fatalf("with byte %d flipped, the entries are %q", at, entries)
		}
	}
}
