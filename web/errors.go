package web

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/report"
	"github.com/mixwell/mixwell/templates"
)

// refuse returns an error with a status of its own. Most handlers just return fitcore's errors.
func refuse(status int, format string, args ...any) error {
	return echo.NewHTTPError(status, fmt.Sprintf(format, args...))
}

func logPanic(c echo.Context, err error, stack []byte) error {
	slog.Error("a request panicked", "route", c.Path(), "error", err, "stack", string(stack))
	return refuse(http.StatusInternalServerError, "mixwell hit a bug, and its terminal has the details. Your fits are unharmed.")
}

// explain chooses the status and the words for an error.
func explain(err error) (status int, message string) {
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return http.StatusRequestEntityTooLarge, fmt.Sprintf("The upload is over the limit of %s. To raise it, start the server with --max-upload.", humanize.IBytes(uint64(e.Limit)))
	}
	if e, ok := errors.AsType[*echo.HTTPError](err); ok {
		if e == echo.ErrNotFound {
			return e.Code, "There is no page at this address."
		}
		return e.Code, fmt.Sprint(e.Message)
	}
	switch {
	case errors.Is(err, fitcore.ErrNotFound), errors.Is(err, plots.ErrUnknownKind), errors.Is(err, report.ErrUnknownTable):
		status = http.StatusNotFound
	case errors.Is(err, fitcore.ErrNameTaken), errors.Is(err, fitcore.ErrNoDraws):
		status = http.StatusConflict
	case fromStorage(err):
		status = http.StatusInternalServerError
	default: // fitcore words its errors for the user whose input caused them
		status = http.StatusUnprocessableEntity
	}
	return status, err.Error()
}

func fromStorage(err error) bool {
	var file *fs.PathError
	var sqlite interface{ Code() int }
	var postgres interface{ SQLState() string }
	return errors.As(err, &file) || errors.As(err, &sqlite) || errors.As(err, &postgres)
}

// reportError is the one error handler. It answers in the form that was asked for.
func (s *Server) reportError(err error, c echo.Context) {
	if c.Response().Committed || c.Request().Context().Err() != nil {
		return
	}
	status, message := explain(err)
	c.Response().Header().Del(echo.HeaderContentDisposition)
	c.Response().Header().Del(echo.HeaderContentType)
	switch {
	case fromScript(c):
		err = c.JSON(status, map[string]string{"error": message})
	case fromHtmx(c) && c.Request().Header.Get("HX-Target") != "page":
		err = renderStatus(c, status, templates.Problem(message))
	default:
		err = renderStatus(c, status, templates.ErrorPage(http.StatusText(status), message))
	}
	if err != nil {
		slog.Error("cannot report an error", "route", c.Path(), "error", err)
	}
}
