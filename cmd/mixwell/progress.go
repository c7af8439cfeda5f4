package main

import (
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/web"
)

// mostBars is how many chains get a progress bar.
const mostBars = 16

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// chainBars shows a bar for each chain.
type chainBars struct {
	group *mpb.Progress
	bars  []*mpb.Bar

	mu     sync.Mutex
	chains []fitcore.ChainProgress
}

// withProgress runs work, with progress bars if standard error is a terminal.
func (a *app) withProgress(work func(progress func(fitcore.Progress)) (*fitcore.Fit, error)) (*fitcore.Fit, error) {
	if events, ok := a.stderr.(*eventWriter); ok {
		fit, err := work(func(p fitcore.Progress) { events.send(web.ProgressEvent(p)) })
		if err == nil {
			events.send(web.Event{Kind: "fit", Fit: &fit.Info})
		}
		return fit, err
	}
	if !isTerminal(a.stderr) {
		return work(nil)
	}
	c := &chainBars{group: mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(32))}
	defer c.remove()
	return work(c.show)
}

func (c *chainBars) show(progress fitcore.Progress) {
	c.mu.Lock()
	c.chains = progress.Chains
	c.mu.Unlock()
	for i, chain := range progress.Chains[:min(len(progress.Chains), mostBars)] {
		if i == len(c.bars) {
			// With no total at first, a bar stays until it is removed.
			c.bars = append(c.bars, c.group.AddBar(0,
				mpb.PrependDecorators(decor.Name(fmt.Sprintf("chain %d", i+1), decor.WCSyncWidthR)),
				mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return c.label(i) }))))
		}
		c.bars[i].SetTotal(int64(chain.Total), false)
		c.bars[i].SetCurrent(int64(chain.Iteration))
	}
}

func (c *chainBars) label(i int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	chain := c.chains[i]
	label := fmt.Sprintf("%d / %d", chain.Iteration, chain.Total)
	if chain.Warmup {
		label += "  warm-up"
	}
	if chain.Divergences > 0 {
		label += fmt.Sprintf("  %d divergent", chain.Divergences)
	}
	return label
}

func (c *chainBars) remove() {
	for _, bar := range c.bars {
		bar.Abort(true)
	}
	c.group.Wait()
}
