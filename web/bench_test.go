package web

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mixwell/mixwell/examples"
	"github.com/mixwell/mixwell/fitcore"
)

// BenchmarkPages times pages of large fits. Each round asks for another
// variable or page of the table, so that it is not answered from memory.
func BenchmarkPages(b *testing.B) {
	for _, size := range []struct{ variables, draws int }{{10, 1000}, {10_000, 1000}, {100_000, 100}, {10, 100_000}} {
		b.Run(fmt.Sprintf("%dx4x%d", size.variables, size.draws), func(b *testing.B) {
			s := newTestServer(b, Options{})
			addFit(b, s, "a", normalColumns(size.draws, elements("x", size.variables)...))
			for _, p := range []struct{ name, target string }{
				{"overview", "/fits/a?%d"},
				{"violins", "/fits/a/estimates?page=%d"},
				{"table", "/fits/a/table?page=%d"},
				{"trace", "/fits/a/plots/trace?variables=x[%d]"},
				{"variable", "/fits/a/variable?variables=x[%d]"},
				{"search", "/fits/a/search?q=x[%d"},
			} {
				b.Run(p.name, func(b *testing.B) {
					largest := 0
					for i := 0; b.Loop(); i++ {
						largest = max(largest, len(page(b, s, fmt.Sprintf(p.target, i%size.variables+1))))
					}
					b.ReportMetric(float64(largest)/1000, "kB")
				})
			}
		})
	}
}

// BenchmarkFiftyBrowsers reports the 95th percentile of the time that pages take
// for 50 readers, each asking for one about every second: on an idle server, and
// while a fit has every core. Any failed request fails the benchmark.
func BenchmarkFiftyBrowsers(b *testing.B) {
	s := newTestServer(b, Options{})
	addFit(b, s, "a", normalColumns(1000, elements("x", 12)...))
	server := httptest.NewServer(s)
	defer server.Close()
	server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = browsers
	ctx := b.Context()
	cores := runtime.GOMAXPROCS(0)
	work(b, s, cores)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores + SpareThreads))

	example, _ := examples.Find("workflow")
	long := example.Requests()[1]
	long.Settings.Draws, long.Settings.Thin = 10_000_000, 100
	for b.Loop() {
		idle := browse(b, server)
		name, err := s.ws.Submit(ctx, long)
		if err != nil {
			b.Fatal(err)
		}
		time.Sleep(time.Second)
		busy := browse(b, server)
		if info, err := s.ws.Info(ctx, name); err != nil || info.Status != fitcore.Running {
			b.Fatalf("the fit is %s, not running: %v %s", info.Status, err, info.Error)
		}
		if err := s.ws.Delete(ctx, name); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(idle, "idle-p95-ms")
		b.ReportMetric(busy, "fitting-p95-ms")
		b.ReportMetric(busy/idle, "ratio")
	}
}

const browsers, pagesEach = 50, 10

// browse returns the 95th percentile, in milliseconds.
func browse(b *testing.B, server *httptest.Server) float64 {
	targets := []string{"/", "/fits/a", "/fits/a/table", "/fits/a/estimates", "/fits/a/plots/trace?variables=x[3]"}
	times := make([]float64, browsers*pagesEach)
	var readers sync.WaitGroup
	for reader := range browsers {
		readers.Go(func() {
			r := rand.New(rand.NewPCG(uint64(reader), 0))
			for i := range pagesEach {
				time.Sleep(time.Duration(r.Int64N(int64(2 * time.Second))))
				start := time.Now()
				if err := load(server, targets[r.IntN(len(targets))]); err != nil {
					b.Error(err)
				}
				times[reader*pagesEach+i] = 1000 * time.Since(start).Seconds()
			}
		})
	}
	readers.Wait()
	slices.Sort(times)
	return times[len(times)*95/100]
}

func load(server *httptest.Server, target string) error {
	request, err := http.NewRequest(get, server.URL+target, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+testToken)
	reply, err := server.Client().Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: status %d", target, reply.StatusCode)
	}
	_, err = io.Copy(io.Discard, reply.Body)
	return err
}
