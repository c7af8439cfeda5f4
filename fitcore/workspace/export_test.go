package workspace

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/storage/exchange"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func exported(t testing.TB, f *fitcore.Fit, format fitcore.ExportFormat, patterns ...string) (texts []string) {
	t.Helper()
	if format != fitcore.StanCSV {
		var out bytes.Buffer
		noError(t, Export(t.Context(), f, &out, format, patterns...))
		return []string{out.String()}
	}
	for chain := range f.Chains() {
		var out bytes.Buffer
		noError(t, f.ExportChain(t.Context(), &out, chain, patterns...))
		texts = append(texts, out.String())
	}
	return texts
}

func importTexts(t testing.TB, ws *Workspace, texts ...string) *fitcore.Fit {
	t.Helper()
	var files []ImportFile
	for _, text := range texts {
		files = append(files, importable("exported", text))
	}
	f, err := ws.Import(t.Context(), fitcore.Request{}, files...)
	noError(t, err)
	return f
}

func TestExportsKeepEveryDigitAndName(t *testing.T) {
	ws, rng := emptyWorkspace(t), rand.New(rand.NewPCG(3, 4))
	var columns []Column
	for _, name := range []string{
		"<script>", "=1+1", "'=quoted", "-x", "a_b%", "a b", "a_b", "β₁", `say "x", twice`, "Sepal.Length", "x:z", "chain", "v.1",
		"r_g[a,(Intercept)]", "B[1,1]", "B[2,1]", "part[3]", "z.real", "t[2].1[3]", "energy__",
	} {
		c := Column{Name: name, Chains: [][]float64{{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}, {5e-324, 1.234, math.MaxFloat64, 1e15}}}
		for i := range 60 {
			c.Chains[i%2] = append(c.Chains[i%2], math.Float64frombits(rng.Uint64()), rng.NormFloat64(), float64(rng.IntN(1e6))/1e3)
		}
		columns = append(columns, c)
	}
	want, err := ws.AddDraws(t.Context(), fitcore.Request{}, columns...)
	noError(t, err)
	for _, format := range []fitcore.ExportFormat{fitcore.StanCSV, fitcore.CSV, fitcore.Parquet, fitcore.Bundle} {
		t.Run(string(format), func(t *testing.T) {
			texts := exported(t, want, format)
			wantSameDraws(t, importTexts(t, ws, texts...), want)
			if format != fitcore.CSV && format != fitcore.StanCSV {
				return
			}
			reader := csv.NewReader(strings.NewReader(texts[0]))
			reader.FieldsPerRecord = -1
			rows, err := reader.ReadAll()
			noError(t, err)
			for _, cell := range slices.Concat(rows...) {
				if strings.HasPrefix(cell, "=") || cell == "-x" {
					t.Errorf("a spreadsheet would evaluate %q", cell)
				}
			}
			part := drawsByName(t, importTexts(t, ws, exported(t, want, format, "B[2,1],β₁")...))
			if len(part) != 2 || !sameBits(part["B[2,1]"], columns[15].Chains) {
				t.Errorf("a selection came back with %d variables, or other draws", len(part))
			}
		})
	}
}

func TestExportsOfSeveralBatchesKeepTheirOrder(t *testing.T) {
	ws := emptyWorkspace(t)
	want, err := ws.AddDraws(t.Context(), fitcore.Request{}, noiseColumns(300, 2, 1000)...)
	noError(t, err)
	for _, format := range []fitcore.ExportFormat{fitcore.StanCSV, fitcore.CSV, fitcore.Parquet} {
		wantSameDraws(t, importTexts(t, ws, exported(t, want, format)...), want)
	}
}

func TestApproximateDrawsStayApproximateInStanCSV(t *testing.T) {
	ws := emptyWorkspace(t)
	for _, name := range []string{"variational", "optimize", "pathfinder", "laplace", "fixed", "static"} {
		want := importCmdStan(t, ws, name)
		got := importTexts(t, ws, exported(t, want, fitcore.StanCSV)...)
		if wantSameDraws(t, got, want); got.Settings.Algorithm != want.Settings.Algorithm || got.Unfinished {
			t.Errorf("%s came back as %s, %q", name, got.Settings.Algorithm, got.Notes)
		}
	}
}

func TestABundleMovesAWholeFit(t *testing.T) {
	r := briefRequest("m", predictingProgram)
	r.Data, r.Truth = fitcore.File{Name: "d.json", Content: []byte(`{"unused": 1}`)}, fitcore.File{Name: "t.json", Content: []byte(`{"mu": 1}`)}
	want, err := emptyWorkspace(t).Fit(t.Context(), r, nil)
	noError(t, err)
	noError(t, contents.Of(want).Attach(t.Context(), "notes/β", "why"))
	storetest.Each(t, func(t *testing.T, folder, url string) {
		ws, ctx := workspaceAt(t, folder, url), t.Context()
		got := importTexts(t, ws, exported(t, want, fitcore.Bundle)...)
		wantSameDraws(t, got, want)
		var notes string
		_, err := contents.Of(got).Attachment(ctx, "notes/β", &notes)
		noError(t, err)
		gotWarmup, _ := got.Warmup(ctx, "s")
		wantWarmup, _ := want.Warmup(ctx, "s")
		truth, _ := workflow.TruthOf(ctx, got)
		if got.Name != "m" || notes != "why" || truth["mu"] != 1 || got.DataHash != want.DataHash || len(got.Parameters()) != 3 || !sameBits(gotWarmup, wantWarmup) {
			t.Errorf("the fit came as %+v, with notes %q and truth %v", got.Info, notes, truth)
		}
		again, err := got.Request(ctx)
		noError(t, err)
		refitted, err := ws.Fit(ctx, again, nil)
		noError(t, err)
		wantSameDraws(t, refitted, want)
	})
}

// alteredBundle rewrites one part of a bundle.
func alteredBundle(t *testing.T, bundle, path string, alter func(string) string) string {
	archive, err := zip.NewReader(strings.NewReader(bundle), int64(len(bundle)))
	noError(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range archive.File {
		if member.Name != path {
			noError(t, w.Copy(member))
			continue
		}
		source, err := member.Open()
		noError(t, err)
		content, err := io.ReadAll(source)
		noError(t, err)
		target, err := w.Create(path)
		noError(t, err)
		_, err = io.WriteString(target, alter(string(content)))
		noError(t, err)
	}
	noError(t, w.Close())
	return out.String()
}

func TestDamagedBundlesAreRefused(t *testing.T) {
	ws := emptyWorkspace(t)
	f, err := ws.AddDraws(t.Context(), fitcore.Request{}, rampColumn("x", 0), rampColumn("y", 0))
	noError(t, err)
	bundle := exported(t, f, fitcore.Bundle)[0]
	manifest := func(old, new string) string {
		return alteredBundle(t, bundle, "mixwell.json", func(text string) string { return strings.Replace(text, old, new, 1) })
	}
	flipped := []byte(bundle)
	flipped[strings.Index(bundle, "draws/1")+100] ^= 1
	for want, content := range map[string]string{
		"newer version":          manifest(`"format": 2`, `"format": 99`),
		"draws of 9000000000":    manifest(`"width": 2`, `"width": 9000000000`),
		"draws/3":                manifest("\n  \"chains\": 2", `"chains": 3`),
		"draws/2 does not match": alteredBundle(t, bundle, "draws/2", func(text string) string { return text[8:] }),
		"checksum":               string(flipped),
		"damaged or incomplete":  bundle[:len(bundle)-30],
	} {
		_, err := ws.Import(t.Context(), fitcore.Request{}, importable("f.mixwell", content))
		errorMentions(t, err, want)
	}
}

var addFormat = flag.Bool("add-format", false, "add samples of the current workspace and bundle formats to testdata/formats")

func workspaceSample(version int) string {
	return filepath.Join("testdata", "formats", fmt.Sprint("workspace", version))
}

func bundleSample(version int) string {
	return filepath.Join("testdata", "formats", fmt.Sprint("bundle", version, ".mixwell"))
}

// addFormatSamples writes the samples that are missing, and never replaces one.
func addFormatSamples(t *testing.T) {
	folder := workspaceSample(store.Version)
	if store.Exists(folder) {
		folder = t.TempDir()
	}
	ws, err := Open(t.Context(), Options{Workspace: folder})
	noError(t, err)
	r := briefRequest("kept", predictingProgram)
	r.Settings.Warmup, r.Settings.Draws, r.Truth = 30, 20, fitcore.File{Name: "truth.json", Content: []byte(`{"mu": 1}`)}
	f, err := ws.Fit(t.Context(), r, nil)
	noError(t, err)
	noError(t, contents.Of(f).Attach(t.Context(), "notes", "A note."))
	if _, err := os.Stat(bundleSample(exchange.BundleFormat)); err != nil {
		noError(t, os.WriteFile(bundleSample(exchange.BundleFormat), []byte(exported(t, f, fitcore.Bundle)[0]), 0o644))
	}
	noError(t, ws.Close())
	noError(t, os.RemoveAll(filepath.Join(folder, "locks")))
	noError(t, os.RemoveAll(filepath.Join(folder, "spare")))
}

func TestEveryFormatVersionOpens(t *testing.T) {
	if *addFormat {
		addFormatSamples(t)
	}
	check := func(f *fitcore.Fit) {
		t.Helper()
		ctx := t.Context()
		var notes string
		_, err := contents.Of(f).Attachment(ctx, "notes", &notes)
		noError(t, err)
		recovery, err := workflow.RecoveryOf(ctx, f, nil)
		noError(t, err)
		program, err := f.Program(ctx)
		noError(t, err)
		all := drawsByName(t, f)
		if f.Status != fitcore.Done || !slices.Equal(contents.Of(f).Lengths(), []int{20, 20}) || f.WarmupLength() != 30 || notes != "A note." ||
			recovery.Variables[0].Truth != 1 || !strings.Contains(program, "twice") || all["twice"][1][19] != 2*all["mu"][1][19] || all["mu"][1][19] == 0 {
			t.Errorf("the fit is %+v, with notes %q", f.Info, notes)
		}
	}
	for version := 1; version <= store.Version; version++ {
		folder := t.TempDir()
		noError(t, os.CopyFS(folder, os.DirFS(workspaceSample(version))))
		f, err := workspaceAt(t, folder, "").Get(t.Context(), "kept")
		noError(t, err)
		check(f)
	}
	for version := 1; version <= exchange.BundleFormat; version++ {
		content, err := os.ReadFile(bundleSample(version))
		noError(t, err)
		check(importTexts(t, emptyWorkspace(t), string(content)))
	}
}
