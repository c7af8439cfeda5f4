package web

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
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

// retryAfter is the seconds that a client is asked to wait after status 503.
const retryAfter = "2"

// statuses holds the errors that have a status of their own. The first match counts.
var statuses = []struct {
	cause   error
	status  int
	message string // in place of the error's own
}{
	// The driver's words would tell a visitor the database's address and user.
	{store.ErrUnavailable, http.StatusServiceUnavailable, "The database cannot be reached at the moment. Fits under way go on when it is back; try again shortly."},
	{jobs.ErrNoWorker, http.StatusServiceUnavailable, ""},
	{fitcore.ErrDamaged, http.StatusInternalServerError, ""},
	{workspace.ErrDiskFull, http.StatusInsufficientStorage, ""},
	{workspace.ErrReadOnly, http.StatusForbidden, ""},
	{fitcore.ErrNotFound, http.StatusNotFound, ""},
	{plots.ErrUnknownKind, http.StatusNotFound, ""},
	{report.ErrUnknownTable, http.StatusNotFound, ""},
	{fitcore.ErrNameTaken, http.StatusConflict, ""},
	{fitcore.ErrNoDraws, http.StatusConflict, ""},
	{workspace.ErrCancelled, http.StatusConflict, ""},
	{store.ErrSuperseded, http.StatusConflict, ""},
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
	err = workspace.StorageFault(err)
	for _, known := range statuses {
		if errors.Is(err, known.cause) {
			return known.status, cmp.Or(known.message, err.Error())
		}
	}
	if refusal(err) {
		return http.StatusUnprocessableEntity, err.Error()
	}
	return http.StatusInternalServerError, err.Error()
}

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
		err = c.JSON(status, map[string]string{"error": message})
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
