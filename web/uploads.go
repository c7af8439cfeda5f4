package web

import (
	"context"
	"fmt"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/table"
)

// tableSource names a table: an upload, or else that of the fit from.
type tableSource struct {
	upload, from, sheet string
	// newRows reads rows to predict, of which none is left out.
	newRows bool
}

func formTableSource(c echo.Context) tableSource {
	return tableSource{upload: c.FormValue("upload"), from: c.FormValue("from"), sheet: c.FormValue("sheet")}
}

func (source tableSource) read(file fitcore.File) (*fitcore.Table, error) {
	if !file.Given() {
		return fitcore.ReadTable(file) // which says what is needed
	}
	return table.ReadWith(file.Name, file.Content, table.Choices{Sheet: source.sheet, NewRows: source.newRows})
}

// lastTable keeps the table that was read last, since a form asks about it at every keystroke.
type lastTable struct {
	mu     sync.Mutex
	source tableSource
	name   string
	table  *fitcore.Table
}

func (last *lastTable) set(source tableSource, name string, t *fitcore.Table) {
	last.mu.Lock()
	defer last.mu.Unlock()
	last.source, last.name, last.table = source, name, t
}

// tableOf reads a table. It returns nil if the source names none.
func (s *Server) tableOf(ctx context.Context, source tableSource) (name string, t *fitcore.Table, err error) {
	load := func() (fitcore.File, error) { return s.ws.Upload(ctx, source.upload) }
	switch {
	case source.upload != "":
		source.from = ""
	case source.from == "":
		return "", nil, nil
	default:
		fit, err := s.ws.Get(ctx, source.from)
		if err != nil {
			return "", nil, err
		}
		source.from, load = fit.ID, func() (fitcore.File, error) { return dataOf(ctx, fit, false) }
	}
	last := &s.lastTable
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.source != source {
		file, err := load()
		if err == nil {
			t, err = source.read(file)
		}
		if err != nil {
			return "", nil, err
		}
		last.source, last.name, last.table = source, file.Name, t
	}
	return last.name, last.table, nil
}

// sheetsOf returns the sheets of a source's workbook and the chosen one, given its table. That
// is nil if the sheet holds none, and then there must be a way back to the others.
func (s *Server) sheetsOf(ctx context.Context, source tableSource, t *fitcore.Table) (sheets []string, chosen string) {
	if t != nil {
		return t.Sheets, t.Sheet
	}
	chosen, source.sheet = source.sheet, ""
	_, usual, err := s.tableOf(ctx, source)
	if err == nil && usual != nil {
		return usual.Sheets, chosen
	}
	return nil, ""
}

// keepTable saves a file if it is a table, and returns it as a source that is read
// like an earlier one: from the same sheet, if it has a table on one of that name.
func (s *Server) keepTable(ctx context.Context, file fitcore.File, like tableSource) (tableSource, error) {
	source := tableSource{sheet: like.sheet, newRows: like.newRows}
	t, err := source.read(file)
	if err != nil && source.sheet != "" {
		source.sheet = ""
		t, err = source.read(file)
	}
	if err != nil {
		return like, err
	}
	source.upload, err = s.ws.SaveUpload(ctx, file)
	if err != nil {
		return like, fmt.Errorf("keep %s: %w", file.Name, err)
	}
	s.lastTable.set(source, file.Name, t)
	return source, nil
}

func (s *Server) forgetUpload(c echo.Context) error {
	if err := s.ws.RemoveUpload(c.Request().Context(), param(c, "id")); err != nil {
		return err
	}
	s.lastTable.set(tableSource{}, "", nil)
	return redirect(c, "/new/formula")
}
