package main

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	pageLink      = regexp.MustCompile(`href="(/fits/[^/"?]+/[a-z]+)"`)
	loadedPart    = regexp.MustCompile(`hx-get="([^"]+)" hx-trigger="load"`)
)

// peakMemory returns the most MB that a live process has had resident, or 0. The
// figure of wait4 will not do, as it starts at that of the parent.
func peakMemory(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kB, _ := strconv.Atoi(string(match[1]))
	return kB >> 10
}

func peakMemoryOf(t *testing.T, line string) (peak int) {
	t.Helper()
	command, ended := process(t, strings.Fields(line)...), make(chan error)
	succeed(t, command.Start())
	go func() { ended <- command.Wait() }()
	for tick := time.Tick(time.Millisecond); ; {
		select {
		case <-tick:
			peak = max(peak, peakMemory(command.Process.Pid))
		case err := <-ended:
			if err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			return peak
		}
	}
}

// The pages are those that the fit's table of contents lists, so a new one is held to this too.
func TestNoPageOrCommandNeedsTwiceTheMemoryOfItsFit(t *testing.T) {
	if testing.Short() {
		t.Skip("the fits are large")
	}
	t.Setenv("GOMAXPROCS", "2") // since each core has buffers of its own
	t.Run("many parameters", func(t *testing.T) {
		useWorkspace(t, t.TempDir(), "")
		const program = `parameters { real mu; vector[10000] x; } model { mu ~ std_normal(); x ~ std_normal(); 1.5 ~ normal(mu + x[1], 1); }`
		succeed(t, os.WriteFile("wide.stan", []byte(program), 0o600))
		checkMemory(t, "wide.stan --warmup 100 --draws 150 --max-depth 5",
			"summary big", "diagnose big", "prior big", "sensitivity big", "table big summary --output big.xlsx",
			"export big --to parquet --output big.parquet", "export big --to bundle --output big.mixwell", "import big.mixwell --name copy",
			"verify", "backup big.backup")
	})
	t.Run("many rows", func(t *testing.T) {
		useWorkspace(t, t.TempDir(), "")
		table, rng := []byte("y,x,z\n"), rand.New(rand.NewPCG(1, 2))
		for range 50_000 {
			x, z := rng.NormFloat64(), rng.NormFloat64()
			table = fmt.Appendf(table, "%.4f,%.4f,%.4f\n", x+z+rng.NormFloat64(), x, z)
		}
		succeed(t, os.WriteFile("tall.csv", table, 0o600))
		checkMemory(t, "tall.csv --formula y~x+z --chains 2 --draws 50", "summary big --all --format json", "coverage big --scope loo", "loo big", "review big")
	})
}

// checkMemory makes the fit big, and holds its report, its pages and the commands to twice the memory that this took.
func checkMemory(t *testing.T, fit string, commands ...string) {
	ofFit := peakMemoryOf(t, "fit --name big --seed 1 "+fit)
	check := func(what string, peak int) {
		report := t.Logf
		if peak > 2*ofFit {
			report = t.Errorf
		}
		report("%s takes %d MB, and the fit took %d", what, peak, ofFit)
		execSQL(t, os.Getenv("MIXWELL_WORKSPACE"), "", `DELETE FROM entries WHERE kind = 'cache'`)
	}
	for _, line := range append(commands, "report big --output big.html") {
		check(line, peakMemoryOf(t, line))
	}

	pages := []string{"/fits/big"}
	for i := 0; i < len(pages); i++ {
		server := startServer(t, serveCommandLine(t))
		body := server.expect(http.StatusOK, pages[i], nil)
		for _, part := range loadedPart.FindAllStringSubmatch(body, -1) {
			server.expect(http.StatusOK, html.UnescapeString(part[1]), nil)
		}
		for _, link := range pageLink.FindAllStringSubmatch(body, -1) {
			if i == 0 && !slices.Contains(pages, link[1]) {
				pages = append(pages, link[1])
			}
		}
		peak := peakMemory(server.Process.Pid)
		server.kill()
		check(pages[i], peak)
	}
	if !slices.ContainsFunc(pages, func(page string) bool { return strings.HasSuffix(page, "/prior") }) {
		t.Errorf("only these pages were found: %v", pages)
	}
}
