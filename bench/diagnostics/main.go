// Command diagnostics measures the summary and PSIS-LOO beside R's posterior and
// loo, in one run and on the same draws. It needs Rscript on PATH with both.
//
//	go run ./bench/diagnostics -mixwell BINARY
//
// mixwell's time is that of the whole command, reading the workspace and printing
// included; R's is that of the call alone.
package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/fitcore/workspace"
)

//go:embed peers.R
var script []byte

// simulate returns the log-likelihoods of normal observations, at mildly
// autocorrelated draws of their means.
func simulate(count int) (columns []workspace.Column, raw []byte) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		y, mean, values := rng.NormFloat64(), 0.0, make([]float64, 4000)
		for d := range values {
			mean = 0.3*mean + 0.1*rng.NormFloat64()
			values[d] = -(y - mean) * (y - mean) / 2
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(values[d]))
		}
		columns = append(columns, workspace.Column{Name: fmt.Sprintf("log_lik[%d]", i+1), Chains: slices.Collect(slices.Chunk(values, 1000))})
	}
	return columns, raw
}

func measure(mixwell, command string, count int) error {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "mixwell-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	ws, err := workspace.Open(ctx, workspace.Options{Workspace: folder})
	if err != nil {
		return err
	}
	columns, raw := simulate(count)
	rawPath, scriptPath := filepath.Join(folder, "draws.bin"), filepath.Join(folder, "peers.R")
	_, err = ws.AddDraws(ctx, fitcore.Request{Name: "draws"}, columns...)
	if err := errors.Join(err, ws.Close(), os.WriteFile(rawPath, raw, 0o600), os.WriteFile(scriptPath, script, 0o600)); err != nil {
		return err
	}

	ours := exec.Command(mixwell, "--workspace", folder, command, "draws", "--format", "json")
	output, err := ours.Output()
	if err != nil {
		return fmt.Errorf("mixwell %s: %w", command, err)
	}
	var result struct {
		fitcore.Summary
		workflow.Loo
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return err
	}
	value := float64(result.ElpdLoo)
	for _, v := range result.Variables {
		value += float64(v.ESSBulk) / float64(count)
	}
	output, err = exec.Command("Rscript", scriptPath, command, rawPath, fmt.Sprint(count)).Output()
	if err != nil {
		return fmt.Errorf("run R: %w", err)
	}
	var theirSeconds, theirValue float64
	if _, err := fmt.Sscan(string(output), &theirSeconds, &theirValue); err != nil {
		return err
	}
	seconds := (ours.ProcessState.UserTime() + ours.ProcessState.SystemTime()).Seconds()
	fmt.Printf("%s of %d variables: %.2f CPU s against R's %.1f, %.0f times less; check value %.10g against %.10g\n",
		command, count, seconds, theirSeconds, theirSeconds/seconds, value, theirValue)
	return nil
}

func main() {
	mixwell := flag.String("mixwell", "mixwell", "the binary to measure")
	flag.Parse()
	if err := errors.Join(measure(*mixwell, "loo", 5000), measure(*mixwell, "summary", 10_000)); err != nil {
		log.Fatal(err)
	}
}
