package web

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// What open editors may hold of the server's memory. One that is forgotten loses only its ghost.
const (
	mostEditors    = 8
	editorIdle     = 30 * time.Minute
	mostDraftDraws = 1 << 24 // numbers in one draft, of eight bytes each
)

// draft is a finished fit that an editor has shown, with what it was made from.
type draft struct {
	*fitcore.Fit
	request fitcore.Request
}

// isOf reports whether the draft is the fit of a request.
func (d *draft) isOf(r fitcore.Request) bool {
	return d != nil && len(workflow.Changes(d.request, r)) == 0 && fingerprint(d.request.Truth) == fingerprint(r.Truth)
}

// editorState is what the server knows of one open editor.
type editorState struct {
	// current is the last draft, and before the one that it replaced. Either may be nil.
	current, before *draft
	// slow says that the model is not to be fitted unasked.
	slow bool
	// families suit the response that familiesOf names.
	families   []string
	familiesOf string
}

type editor struct {
	id string
	editorState
	// edit numbers the newest edit, and cancel stops its work.
	edit   int
	cancel context.CancelFunc
	expiry *time.Timer
}

// editors are the open ones, the most recently used last.
type editors struct {
	mu   sync.Mutex
	open []*editor
}

func (all *editors) find(id string) *editor {
	at := slices.IndexFunc(all.open, func(e *editor) bool { return e.id == id })
	if at < 0 {
		return nil
	}
	return all.open[at]
}

// begin makes an edit the newest of its editor, and cancels the one before. It reports false if a newer one came first.
func (all *editors) begin(id string, edit int, cancel context.CancelFunc) (editorState, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.find(id)
	switch {
	case e == nil:
		e = &editor{id: id, expiry: time.AfterFunc(editorIdle, func() { all.close(id) })}
	case edit <= e.edit:
		return editorState{}, false
	default:
		all.remove(e)
		e.expiry.Reset(editorIdle)
	}
	e.edit, e.cancel = edit, cancel
	if len(all.open) == mostEditors {
		all.remove(all.open[0])
	}
	all.open = append(all.open, e)
	return e.editorState, true
}

func (all *editors) remove(e *editor) {
	e.cancel()
	e.expiry.Stop()
	all.open = slices.DeleteFunc(all.open, func(other *editor) bool { return other == e })
}

// update keeps the state of an edit, unless a newer one has begun.
func (all *editors) update(id string, edit int, state editorState) {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.find(id)
	if e != nil && e.edit == edit {
		e.editorState = state
	}
}

func (all *editors) state(id string) editorState {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.find(id)
	if e == nil {
		return editorState{}
	}
	return e.editorState
}

func (all *editors) close(id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := all.find(id)
	if e != nil {
		all.remove(e)
	}
}
