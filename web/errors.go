package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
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

// retryAfter is the seconds that a client is asked to wait after status 503.
const retryAfter = "2"

// reportError is the one error handler. It answers in the form that was asked for.
func (s *Server) reportError(err error, c echo.Context) {
	if c.Response().Committed || c.Request().Context().Err() != nil {
		return
	}
	status, message := explain(err)
	c.Response().Header().Del(echo.HeaderContentDisposition)
	c.Response().Header().Del(echo.HeaderContentType)
	if status == http.StatusServiceUnavailable {
		c.Response().Header().Set(echo.HeaderRetryAfter, retryAfter)
	}
	switch {
	case fromScript(c):
		err = c.JSON(status, Problem{message, codeOf(err)})
	case errors.Is(workspace.StorageFault(err), fitcore.ErrDamaged):
		err = s.showDamage(c, err, message)
	case fromHtmx(c) && c.Request().Header.Get("HX-Target") != "page":
		err = renderStatus(c, status, templates.Problem(message))
	default:
		err = renderStatus(c, status, templates.ErrorPage(http.StatusText(status), message))
	}
	if err != nil {
		slog.Error("cannot report an error", "route", c.Path(), "error", err)
	}
}
