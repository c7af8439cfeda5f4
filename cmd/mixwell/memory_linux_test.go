package main

import (
	"fmt"
	"html"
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
		t.Skip("the fit is large")
	}
	t.Setenv("GOMAXPROCS", "2") // since each core has buffers of its own
	useWorkspace(t, t.TempDir(), "")
	const program = `parameters { real mu; vector[10000] x; } model { mu ~ std_normal(); x ~ std_normal(); 1.5 ~ normal(mu + x[1], 1); }`
	succeed(t, os.WriteFile("wide.stan", []byte(program), 0o600))
	ofFit := peakMemoryOf(t, "fit wide.stan --warmup 100 --draws 150 --max-depth 5 --seed 1")
	check := func(what string, peak int) {
		if t.Logf("%s takes %d MB", what, peak); peak > 2*ofFit {
			t.Errorf("%s takes %d MB, and the fit took %d", what, peak, ofFit)
		}
		execSQL(t, os.Getenv("MIXWELL_WORKSPACE"), "", `DELETE FROM entries WHERE kind = 'cache'`)
	}
	for _, line := range []string{
		"summary wide", "diagnose wide", "prior wide", "sensitivity wide", "report wide --output wide.html", "table wide summary --output wide.xlsx",
		"export wide --to parquet --output wide.parquet", "export wide --to bundle --output wide.mixwell", "import wide.mixwell --name copy",
		"verify", "backup wide.backup",
	} {
		check(line, peakMemoryOf(t, line))
	}

	pages := []string{"/fits/wide"}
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
