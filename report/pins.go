package report

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/present"
)

// The names of a fit's attachments, and the limits on them.
const (
	pinsAttachment  = "pins"
	notesAttachment = "notes"

	maxPins    = 100
	maxCaption = 4 << 10
	maxQuery   = 16 << 10
	maxNotes   = 256 << 10
)

// ErrUnknownPin is the error for an ID that none of the fit's pins has.
var ErrUnknownPin = errors.New("there is no such pin; it may have been removed")

// Pin is a plot or table, as it was configured, that the user chose for a
// fit's report. It is drawn afresh each time.
type Pin struct {
	ID      string `json:"id"`
	Table   bool   `json:"table,omitempty"`
	Kind    string `json:"kind"`
	Query   string `json:"query,omitempty"`   // the options, as in a URL
	Caption string `json:"caption,omitempty"` // Markdown
	// With names the other fits of a comparison, by their IDs, which outlast a rename.
	With []string `json:"with,omitempty"`
}

// Pins returns the fit's pins in their order.
func Pins(ctx context.Context, fit *fitcore.Fit) ([]Pin, error) {
	var pins []Pin
	if _, err := contents.Of(fit).Attachment(ctx, pinsAttachment, &pins); err != nil {
		return nil, fmt.Errorf("read the pins of %q: %w", fit.Name, err)
	}
	return pins[:min(len(pins), maxPins)], nil
}

// editing keeps two requests to one server from losing each other's change.
var editing sync.Mutex

func editPins(ctx context.Context, fit *fitcore.Fit, edit func([]Pin) ([]Pin, error)) error {
	editing.Lock()
	defer editing.Unlock()
	pins, err := Pins(ctx, fit)
	if err == nil {
		pins, err = edit(pins)
	}
	if err != nil {
		return err
	}
	return contents.Of(fit).Attach(ctx, pinsAttachment, pins)
}

func editPin(ctx context.Context, fit *fitcore.Fit, id string, edit func(pins []Pin, at int) ([]Pin, error)) error {
	return editPins(ctx, fit, func(pins []Pin) ([]Pin, error) {
		at := slices.IndexFunc(pins, func(p Pin) bool { return p.ID == id })
		if at < 0 {
			return nil, ErrUnknownPin
		}
		return edit(pins, at)
	})
}

func checkLength(what, text string, limit int) error {
	if len(text) > limit {
		return fmt.Errorf("%s of %d bytes is past the limit of %d: shorten it", what, len(text), limit)
	}
	return nil
}

// AddPin puts a pin last, unless the fit has the same one. It refuses one that cannot be shown.
func AddPin(ctx context.Context, fit *fitcore.Fit, pin Pin) error {
	if err := errors.Join(checkLength("a caption", pin.Caption, maxCaption), checkLength("a choice of options", pin.Query, maxQuery)); err != nil {
		return err
	}
	if err := pin.Show(ctx, fit).Err; err != nil {
		return err
	}
	pin.ID = rand.Text()
	return editPins(ctx, fit, func(pins []Pin) ([]Pin, error) {
		if slices.ContainsFunc(pins, func(p Pin) bool {
			return p.Table == pin.Table && p.Kind == pin.Kind && p.Query == pin.Query && slices.Equal(p.With, pin.With)
		}) {
			return pins, nil
		}
		if len(pins) == maxPins {
			return nil, fmt.Errorf("a report holds at most %d pins: remove one", maxPins)
		}
		return append(pins, pin), nil
	})
}

// RemovePin takes a pin off the report.
func RemovePin(ctx context.Context, fit *fitcore.Fit, id string) error {
	return editPin(ctx, fit, id, func(pins []Pin, at int) ([]Pin, error) { return slices.Delete(pins, at, at+1), nil })
}

// MovePin moves a pin so many places later, or earlier if negative, as far as it can go.
func MovePin(ctx context.Context, fit *fitcore.Fit, id string, places int) error {
	return editPin(ctx, fit, id, func(pins []Pin, at int) ([]Pin, error) {
		pin, to := pins[at], at+min(max(places, -at), len(pins)-1-at)
		return slices.Insert(slices.Delete(pins, at, at+1), to, pin), nil
	})
}

// SetCaption replaces a pin's caption.
func SetCaption(ctx context.Context, fit *fitcore.Fit, id, caption string) error {
	return editPin(ctx, fit, id, func(pins []Pin, at int) ([]Pin, error) {
		pins[at].Caption = caption
		return pins, checkLength("a caption", caption, maxCaption)
	})
}

// Notes returns the Markdown that is saved with the fit.
func Notes(ctx context.Context, fit *fitcore.Fit) (string, error) {
	var notes string
	if _, err := contents.Of(fit).Attachment(ctx, notesAttachment, &notes); err != nil {
		return "", fmt.Errorf("read the notes of %q: %w", fit.Name, err)
	}
	return notes, nil
}

// SetNotes replaces the fit's notes.
func SetNotes(ctx context.Context, fit *fitcore.Fit, notes string) error {
	if err := checkLength("a note", notes, maxNotes); err != nil {
		return err
	}
	return contents.Of(fit).Attach(ctx, notesAttachment, notes)
}

// EditText changes the caption of a pin, or without an ID the notes, from was to
// typed, and returns the result. If the text is no longer was, as when an older
// tab saves, what was written since is kept too.
func EditText(ctx context.Context, fit *fitcore.Fit, id, was, typed string) (string, error) {
	if id != "" {
		err := editPin(ctx, fit, id, func(pins []Pin, at int) ([]Pin, error) {
			typed = merge(was, typed, pins[at].Caption)
			pins[at].Caption = typed
			return pins, checkLength("a caption", typed, maxCaption)
		})
		return typed, err
	}
	editing.Lock()
	defer editing.Unlock()
	saved, err := Notes(ctx, fit)
	if err != nil {
		return "", err
	}
	typed = merge(was, typed, saved)
	return typed, SetNotes(ctx, fit, typed)
}

// Exhibit is a pin made ready to show: a figure, a table, or the reason for neither.
type Exhibit struct {
	Pin
	Figure *plots.Figure
	Result present.Result
	Err    error
}

// Title names the exhibit.
func (e Exhibit) Title() string {
	if e.Figure != nil {
		return e.Figure.Title
	}
	return cmp.Or(e.Result.Title, e.Kind)
}

// Show draws or tabulates a pin of the fit.
func (p Pin) Show(ctx context.Context, fit *fitcore.Fit) Exhibit {
	fits := []*fitcore.Fit{fit}
	for _, id := range p.With {
		other, err := fitWithID(ctx, workspace.Of(fit), id)
		if err != nil {
			return Exhibit{Pin: p, Err: err}
		}
		fits = append(fits, other)
	}
	return p.ShowOf(ctx, fits)
}

func fitWithID(ctx context.Context, ws *workspace.Workspace, id string) (*fitcore.Fit, error) {
	infos, err := ws.List(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(infos, func(info fitcore.Info) bool { return info.ID == id })
	if i >= 0 {
		return ws.Get(ctx, infos[i].Name)
	}
	return nil, errors.New("one of the fits that it compares is no longer in this workspace")
}

// rowsToShow is how much of a table suits a page. A download has every row.
func rowsToShow(fit *fitcore.Fit, kind string, query url.Values) int {
	const fewest, most = 12, 60
	if kind != "summary" || query.Get("variables")+query.Get("all")+query.Get("sort") != "" {
		return most
	}
	// Unless asked for, long arrays stay out, as they do in plots.
	all, main := plots.DefaultOrder(fit)
	if len(all) > most/2 {
		return min(max(main, fewest), most)
	}
	return most
}

// ShowOf draws or tabulates the pin for the given fits, whatever With says.
func (p Pin) ShowOf(ctx context.Context, fits []*fitcore.Fit) Exhibit {
	e := Exhibit{Pin: p}
	query, err := url.ParseQuery(p.Query)
	if err != nil {
		return Exhibit{Pin: p, Err: fmt.Errorf("its options cannot be read: %w", err)}
	}
	if p.Table {
		e.Result, e.Err = Tabulate(ctx, fits, p.Kind, query)
		e.Result = e.Result.Head(rowsToShow(fits[0], p.Kind, query))
		return e
	}
	var options plots.Options
	options, e.Err = plots.ParseOptions(query)
	if e.Err == nil {
		e.Figure, e.Err = plots.DrawComparison(ctx, fits, p.Kind, options)
	}
	return e
}
