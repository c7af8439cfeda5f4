package main

import (
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/web"
)

// eventWriter stands in for standard error under --progress json. Each write becomes one event.
type eventWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *eventWriter) Write(text []byte) (int, error) {
	event := web.Event{Kind: "message", Message: strings.TrimSuffix(string(text), "\n")}
	kind, rest, _ := strings.Cut(event.Message, ": ")
	if kind == "note" || kind == "warning" {
		event = web.Event{Kind: kind, Message: rest}
	}
	w.send(event)
	return len(text), nil
}

func (w *eventWriter) send(event web.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = json.NewEncoder(w.out).Encode(event) // there is nowhere left to report a failure
}

// flagValue finds a flag in a command line that could not be parsed.
func flagValue(args []string, flag string) string {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			return value
		}
		if arg == flag && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

// fail reports the error that ends a command: in words, as an event, or with --format json in both ways.
func (a *app) fail(code web.Code, message string) {
	events, only := a.stderr.(*eventWriter)
	if !only {
		a.note("mixwell: %s", message)
		events = &eventWriter{out: a.stderr}
	}
	if only || a.format == "json" {
		events.send(web.Event{Kind: "error", Message: message, Code: code})
	}
}
