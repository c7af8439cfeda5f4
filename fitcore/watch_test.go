package fitcore

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestWatchShowsTheDrawsSoFar(t *testing.T) {
	settings := DefaultSettings()
	settings.Warmup, settings.Draws, settings.Thin, settings.Seed = 200, MaxIterations, 100, 1
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	p, err := Prepare(ctx, Request{Program: File{Content: []byte("parameters { real x; } model { x ~ normal(3, 1); }")}, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	_, err = p.Watch(ctx, time.Millisecond, func(fit *Fit) {
		if fit.Length() < 50 {
			return
		}
		stop()
		summary, err := fit.Summary(t.Context(), "x")
		if err != nil || fit.Status != Running || summary.Variables[0].Mean < 2.5 || summary.Variables[0].Mean > 3.5 {
			t.Errorf("a %s fit has %+v, %v", fit.Status, summary, err)
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the run ended with %v", err)
	}
}
