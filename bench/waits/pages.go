//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

var pages = []string{
	"/", "/compare?fits=a&fits=b", "/fits/a", "/fits/a/estimates", "/fits/a/table", "/fits/a/variable", "/fits/a/questions",
	"/fits/a/regression", "/fits/a/predict", "/fits/a/report", "/fits/a/mixing", "/fits/a/sampler", "/fits/a/explore",
	"/fits/a/recovery", "/fits/a/checks", "/fits/a/coverage", "/fits/a/crossvalidation", "/fits/a/prior",
	"/fits/a/simulate", "/fits/a/calibration", "/fits/a/model",
}

const viewers = 4

// laterPart matches the address of a part that a page fetches once it has loaded.
var laterPart = regexp.MustCompile(`hx-get="([^"]*)" hx-trigger="(?:load|intersect once)"`)

// timePage starts a server, and times the first view of a page and the second.
func (b bench) timePage(ctx context.Context, in input, path, out string) (cell string, err error) {
	server := b.command(ctx, in.path(workingCopy), "serve", "--addr", "127.0.0.1:0", "--no-open", "--no-work")
	printed, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()) }()
	lines := bufio.NewScanner(printed)
	lines.Scan()
	address, err := url.Parse(lines.Text())
	if err != nil {
		return "", err
	}
	if b.memory {
		return pageMemory(ctx, server.Process.Pid, address, path)
	}
	var views [2]time.Duration
	var content []byte
	for i := range views {
		started := b.clock(server.Process.Pid)
		content, err = view(ctx, address, path)
		if err != nil || content == nil {
			return "-", err
		}
		views[i] = b.clock(server.Process.Pid) - started
	}
	return milliseconds(views[0]) + " / " + milliseconds(views[1]), os.WriteFile(out+".html", content, 0o644)
}

// pageMemory returns the server's peak after some viewers have opened a page at once.
func pageMemory(ctx context.Context, pid int, address *url.URL, path string) (string, error) {
	var group errgroup.Group
	var shown atomic.Bool
	for range viewers {
		group.Go(func() error {
			content, err := view(ctx, address, path)
			shown.Store(content != nil)
			return err
		})
	}
	if err := group.Wait(); err != nil || !shown.Load() {
		return "-", err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return "", err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	_, err = fmt.Sscan(peak, &kilobytes)
	return fmt.Sprint(kilobytes >> 10), err
}

// clock reads the wall, or the CPU time of a process.
func (b bench) clock(pid int) time.Duration {
	id := int32(^pid<<3 | 2) // as clock_getcpuclockid makes it
	if b.wall {
		id = unix.CLOCK_MONOTONIC
	}
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // fails only once the server has ended, which view reports
	return time.Duration(now.Nano())
}

// view returns a page followed by its later parts, or nil if the server refuses it.
func view(ctx context.Context, server *url.URL, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+server.Host+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+server.Query().Get("token"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil, err
	}
	for _, match := range laterPart.FindAllSubmatch(content, -1) {
		part, err := view(ctx, server, html.UnescapeString(string(match[1])))
		if err != nil {
			return nil, err
		}
		content = append(content, part...)
	}
	return content, nil
}
