package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/templates"
)

// parent opens the fit that a form starts from, with its request less the data.
func (s *Server) parent(ctx context.Context, from string) (*fitcore.Fit, fitcore.Request, error) {
	fit, err := s.ws.Get(ctx, from)
	if err != nil {
		return nil, fitcore.Request{}, err
	}
	r, err := workflow.RequestWithoutData(ctx, fit)
	return fit, r, err
}

// carry opens the fit that a form starts from, and returns what the form's fields take from it.
func (s *Server) carry(ctx context.Context, from string) (fit *fitcore.Fit, r fitcore.Request, view templates.Carried, err error) {
	fit, r, err = s.parent(ctx, from)
	if err != nil {
		return nil, r, view, err
	}
	r.Data = fitcore.File{} // the form names the fit, and holds no data
	view = carriedFrom(r)
	view.From = fit.Info
	if r.Settings.Check() != nil {
		view.Settings = fit.Settings // as an import's files state them
	}
	return fit, r, view, nil
}

func carriedFrom(r fitcore.Request) templates.Carried {
	return templates.Carried{Settings: r.Settings, Init: string(r.Init.Content), Truth: string(r.Truth.Content), TruthOf: tie(r.Truth, r.Data)}
}

// tie marks known values as those of some data, for the field truth-of.
func tie(truth, data fitcore.File) string {
	if !truth.Given() {
		return ""
	}
	return fingerprint(truth) + ":" + fingerprint(data)
}

// fingerprint ignores what a text area does to line ends.
func fingerprint(file fitcore.File) string {
	text := bytes.ReplaceAll(bytes.TrimSpace(file.Content), []byte("\r\n"), []byte("\n"))
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// ownTruth returns a request's known values, unless they came into the form with other data.
func ownTruth(r fitcore.Request, tied string) fitcore.File {
	if tied == "" {
		return r.Truth
	}
	truth, data, _ := strings.Cut(tied, ":")
	sameData := data == fingerprint(r.Data)
	switch {
	case sameData && !r.Truth.Given(): // they were cleared, and must not come back from another fit
		return workflow.NoTruth
	case !sameData && truth == fingerprint(r.Truth):
		return fitcore.File{}
	}
	return r.Truth
}

// inherit fills in what a request lacks from the fit in the field "from". A field
// that was sent empty has been cleared, and known values go with their data.
func (s *Server) inherit(c echo.Context, r *fitcore.Request) error {
	ctx, from := c.Request().Context(), c.FormValue("from")
	if from == "" {
		return nil
	}
	fit, earlier, err := s.parent(ctx, from)
	if err != nil {
		return err
	}
	sent := c.Request().Form.Has
	r.Includes = earlier.Includes
	if !r.Init.Given() && !sent("init-text") {
		r.Init = earlier.Init
	}
	if r.Data.Given() {
		return nil
	}
	if !r.Truth.Given() && !sent("truth-text") {
		r.Truth = earlier.Truth
	}
	r.Data, err = dataOf(ctx, fit, r.Formula == nil)
	return err
}

// dataOf returns a fit's data file. A formula's program reads data of its own, and not the table.
func dataOf(ctx context.Context, fit *fitcore.Fit, forProgram bool) (fitcore.File, error) {
	if fit.Formula == nil || !forProgram {
		r, err := fit.Request(ctx)
		return r.Data, err
	}
	set, err := contents.Of(fit).Data(ctx)
	if err != nil {
		return fitcore.File{}, err
	}
	content, err := json.Marshal(set)
	return fitcore.File{Name: "data of " + fit.Name, Content: content}, err
}
