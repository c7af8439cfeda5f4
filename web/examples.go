package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/examples"
	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/templates"
)

func findExample(name string) (examples.Example, error) {
	example, found := examples.Find(name)
	if !found {
		return example, refuse(http.StatusNotFound, "There is no example called %.40q.", name)
	}
	return example, nil
}

func (s *Server) showExamples(c echo.Context) error {
	return render(c, templates.Examples(examples.All()))
}

func (s *Server) showExample(c echo.Context) error {
	example, err := findExample(param(c, "example"))
	if err != nil {
		return err
	}
	var fits []fitcore.Info
	for _, ref := range c.QueryParams()["fits"] {
		fit, err := s.ws.Info(c.Request().Context(), ref)
		if err == nil {
			fits = append(fits, fit)
		} else if !errors.Is(err, fitcore.ErrNotFound) { // the lesson outlasts its fits
			return err
		}
	}
	return render(c, templates.Example(example, example.Requests(), fits))
}

func (s *Server) sendExampleData(c echo.Context) error {
	example, err := findExample(param(c, "example"))
	if err != nil {
		return err
	}
	data := example.Requests()[0].Data
	attach(c, data.Name)
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, data.Content)
}

// runExample fits an example's models, and returns to its lesson with the fits beside it.
func (s *Server) runExample(c echo.Context) error {
	ctx := c.Request().Context()
	example, err := findExample(param(c, "example"))
	if err != nil {
		return err
	}
	query := url.Values{}
	for _, request := range example.Requests() {
		request.Name, err = s.ws.FreeName(ctx, request.Name)
		if err != nil {
			return err
		}
		fit, err := s.queue(ctx, request)
		if err != nil {
			return err
		}
		query.Add("fits", fit.Ref())
	}
	return redirect(c, templates.WithQuery("/examples/"+example.Name, query))
}
