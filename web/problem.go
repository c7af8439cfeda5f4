package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
	"github.com/mixwell/mixwell/plots"
	"github.com/mixwell/mixwell/report"
)

// Problem is an error as scripts get it.
type Problem struct {
	Error string `json:"error" doc:"Where, what, and what to do. The words may change."`
	Code  Code   `json:"code"`
}

// Code names a kind of error. Codes may be added, but each keeps its meaning.
type Code string

// Usage is the code of a mistake in a command line or a request.
const Usage Code = "usage"

type errorKind struct {
	code   Code
	status int
	causes []error
}

// errorKinds has every code. An error is of the first kind that has its cause, or else its status.
var errorKinds = []errorKind{
	{"unavailable", http.StatusServiceUnavailable, []error{store.ErrUnavailable}},
	{"no_worker", http.StatusServiceUnavailable, []error{jobs.ErrNoWorker}},
	{"internal", http.StatusInternalServerError, nil},
	{"damaged", http.StatusInternalServerError, []error{fitcore.ErrDamaged}},
	{"disk_full", http.StatusInsufficientStorage, []error{workspace.ErrDiskFull}},
	{"unauthorized", http.StatusUnauthorized, nil},
	{"forbidden", http.StatusForbidden, nil},
	{"read_only", http.StatusForbidden, []error{workspace.ErrReadOnly}},
	{"not_found", http.StatusNotFound, []error{fitcore.ErrNotFound, plots.ErrUnknownKind, report.ErrUnknownTable}},
	{"conflict", http.StatusConflict, []error{store.ErrSuperseded}},
	{"name_taken", http.StatusConflict, []error{fitcore.ErrNameTaken}},
	{"no_draws", http.StatusConflict, []error{fitcore.ErrNoDraws}},
	{"cancelled", http.StatusConflict, []error{workspace.ErrCancelled}},
	{"too_large", http.StatusRequestEntityTooLarge, nil},
	{"invalid_input", http.StatusUnprocessableEntity, nil},
	{Usage, http.StatusBadRequest, nil},
	{"file", 0, nil}, // of commands alone
}

func knownKind(err error) (errorKind, bool) {
	for _, kind := range errorKinds {
		for _, cause := range kind.causes {
			if errors.Is(err, cause) {
				return kind, true
			}
		}
	}
	return errorKind{}, false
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
	kind, known := knownKind(err)
	switch {
	case errors.Is(err, store.ErrUnavailable): // the driver's words would tell a visitor the database's address and user
		return kind.status, "The database cannot be reached at the moment. Fits under way go on when it is back; try again shortly."
	case !known && refusal(err):
		return http.StatusUnprocessableEntity, err.Error()
	}
	return cmp.Or(kind.status, http.StatusInternalServerError), err.Error()
}

func codeOf(err error) Code {
	if kind, known := knownKind(workspace.StorageFault(err)); known {
		return kind.code
	}
	status, _ := explain(err)
	for _, kind := range errorKinds {
		if kind.status == status {
			return kind.code
		}
	}
	return Usage // such as a method that a route does not take
}

// CommandCode returns the code of an error that ended a command, whose files are the user's and not the server's.
func CommandCode(err error) Code {
	code := codeOf(err)
	if errors.Is(err, context.Canceled) {
		return "cancelled"
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok && code == "internal" {
		return "file"
	}
	return code
}
