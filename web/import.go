package web

import (
	"errors"
	"io"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/templates"
)

func (s *Server) showImportForm(c echo.Context) error { return render(c, templates.ImportForm()) }

// importFit makes a fit of uploaded draws, which it reads where the upload left them.
func (s *Server) importFit(c echo.Context) error {
	request, err := formFiles(c)
	if err != nil {
		return err
	}
	form := c.Request().MultipartForm
	if form == nil || len(form.File["files"]) == 0 {
		return errors.New("choose the files of draws to import")
	}
	var files []workspace.ImportFile
	for _, header := range form.File["files"] {
		file, err := header.Open()
		if err != nil {
			return err
		}
		defer file.Close()
		files = append(files, workspace.ImportFile{Name: header.Filename, Content: io.NewSectionReader(file, 0, header.Size)})
	}
	fit, err := s.ws.Import(c.Request().Context(), request, files...)
	if err != nil {
		return err
	}
	return s.goToFit(c, fit.Name)
}
